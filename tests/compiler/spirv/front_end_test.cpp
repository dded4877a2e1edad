#include "compiler/spirv/front_end.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>
#include <random>
#include <set>

#include "support/process.h"
#include "support/spirv.h"

namespace clsan::compiler {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Request program_of(std::string module) { return {{{.source = std::move(module), .is_il = true}}}; }

Request sample(const std::string& options) {
  return program_of(testing::compile_to_spirv(CLSAN_SAMPLE, "-cl-std=CL2.0 -cl-kernel-arg-info " + options));
}

/// A module with an empty kernel for each name.
Request with_kernels(const std::vector<std::string>& names,
                     const std::string& start = "OpMemoryModel Physical64 OpenCL") {
  std::string entries;
  std::string functions;
  for (const std::string& name : names) {
    entries += fmt::format("OpEntryPoint Kernel %{0} \"{0}\"\n", name);
    functions += fmt::format("%{0} = OpFunction %void None %type\n%in_{0} = OpLabel\nOpReturn\nOpFunctionEnd\n", name);
  }
  return program_of(testing::assemble_spirv("OpCapability Addresses\nOpCapability Kernel\n" + start + "\n" + entries +
                                            "%void = OpTypeVoid\n%type = OpTypeFunction %void\n" + functions));
}

std::set<std::string> twin_functions_in(const std::string& code) {
  std::set<std::string> names;
  for (std::size_t at = 0; (at = code.find("clsan_spirv_", at)) != std::string::npos; ++at)
    names.insert(code.substr(at, code.find_first_not_of("_abcdefghijklmnopqrstuvwxyz", at) - at));
  return names;
}

class SpirvSample : public ::testing::TestWithParam<const char*> {};

TEST_P(SpirvSample, EachSortOfTwinIsValid) {
  TwinRequest request{.program = sample(GetParam())};
  for (const bool is_deep : {false, true}) {
    for (const bool is_for_gpu : {false, true}) {
      if (is_deep) request.passes = {kRacesPass};
      request.is_for_gpu = is_for_gpu;
      if (is_for_gpu) request.sub_group_sizes = {{"accesses", 16}};
      const Twin twin = spirv::rewrite(request);
      ASSERT_EQ(twin.failure, "");
      EXPECT_EQ(twin.kernels.size(), 3U);
      EXPECT_EQ(testing::spirv_errors(twin.units.at(0).source), "") << is_deep << is_for_gpu;
      EXPECT_THAT(twin_functions_in(twin.units[0].source),
                  ::testing::IsSubsetOf(twin_functions_in(testing::compile_to_ir(twin.units.at(1).source))));
    }
  }
}

TEST_P(SpirvSample, ParametersHaveTheirKindsNamesAndUses) {
  using enum ParameterFacts::Kind;
  const Facts facts = spirv::find_facts(sample(GetParam()));
  ASSERT_THAT(facts.errors, IsEmpty());
  const std::vector<ParameterFacts>& all = facts.kernels.at(0).parameters;
  std::vector<std::tuple<ParameterFacts::Kind, std::string, std::uint64_t>> found;
  found.reserve(all.size());
  for (const ParameterFacts& each : all) found.emplace_back(each.kind, each.name, each.size);
  using std::tuple;
  EXPECT_THAT(found, ElementsAre(tuple{global, "out", 4}, tuple{global, "in", 16}, tuple{constant, "halves", 2},
                                 tuple{local, "shared", 4}, tuple{value, "record", 48}, tuple{global, "records", 48},
                                 tuple{image, "image", 8}, tuple{sampler, "sampler", 8}, tuple{global, "unused", 4},
                                 tuple{value, "n", 4}));
  EXPECT_EQ(all.at(1).type, "float4");
  EXPECT_EQ(all.at(4).type, "Record");
  EXPECT_EQ(all.at(6).image_access, ParameterFacts::ImageAccess::read_only);
  EXPECT_TRUE(all.at(0).may_read && all.at(0).may_write);
  EXPECT_TRUE(all.at(1).may_read && !all.at(1).may_write);
  EXPECT_FALSE(all.at(8).may_read || all.at(8).may_write);
  EXPECT_THAT(facts.kernels, ElementsAre(Field(&KernelFacts::has_state, false), Field(&KernelFacts::has_state, true),
                                         Field(&KernelFacts::has_state, true)));
}

// The longer search is tests/fuzz/spirv.cpp.
TEST_P(SpirvSample, DamagedModulesAreRefusedOrRewritten) {
  const std::string sound = sample(GetParam()).units[0].source;
  std::mt19937 random(15);
  const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  int refused = 0;
  constexpr int kTries = 300;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    std::vector<std::uint32_t> words(sound.size() / 4);
    std::memcpy(words.data(), sound.data(), sound.size());
    const std::uint32_t bound = words[3];
    for (std::uint32_t left = 1 + below(4); left > 0; --left) {
      std::uint32_t& word = words[below(words.size())];
      const std::array<std::uint32_t, 4> changed{below(bound), word ^ 1U << below(32), (word & ~0xFFFFU) | below(400),
                                                 words[below(words.size())]};
      word = changed.at(below(changed.size()));
    }
    const std::size_t size = below(20) == 0 ? below(sound.size()) : sound.size();
    TwinRequest request{.program = program_of({reinterpret_cast<const char*>(words.data()), size})};
    if (attempt % 2 == 0) request.passes = {kRacesPass};
    const Facts facts = spirv::find_facts(request.program);
    const Twin twin = spirv::rewrite(request);
    ASSERT_NE(twin.failure.empty(), twin.units.empty()) << attempt;
    ASSERT_TRUE(facts.errors.empty() || facts.kernels.empty()) << attempt;
    refused += twin.units.empty() ? 1 : 0;
  }
  EXPECT_GT(refused, kTries / 10);
  EXPECT_LT(refused, kTries * 9 / 10);
}

INSTANTIATE_TEST_SUITE_P(Options, SpirvSample, ::testing::Values("-O0 -g", "-O1"),
                         [](const auto& each) { return each.index == 0 ? "Unoptimised" : "Optimised"; });

TEST(SpirvFrontEnd, ATwinOfOneKernelHasNoOther) {
  const Twin twin = spirv::rewrite({.program = sample("-O1"), .kernels = {"counts_twice"}});
  EXPECT_THAT(twin.kernels, ElementsAre(Field(&TwinKernelInfo::name, "counts_twice")));
  EXPECT_EQ(testing::spirv_errors(twin.units.at(0).source), "");
  EXPECT_THAT(spirv::find_facts(program_of(twin.units[0].source)).kernels,
              ElementsAre(Field(&KernelFacts::name, "counts_twice")));
}

TEST(SpirvFrontEnd, KernelsHaveShortNamesThatStayDistinct) {
  const Facts facts = spirv::find_facts(with_kernels({"plain", "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E4Blur",
                                                      "_ZTS4FillIfE", "_ZTSZ4mainE4Step", "_ZTSZ4mainE4Step_0"}));
  std::vector<std::string> names;
  names.reserve(facts.kernels.size());
  for (const KernelFacts& kernel : facts.kernels) names.push_back(kernel.name);
  EXPECT_THAT(names, ElementsAre("plain", "main::Blur", "Fill<float>", "main::Step", "main::Step (2)"));
  EXPECT_EQ(facts.kernels.at(2).symbol, "_ZTS4FillIfE");
}

TEST(SpirvFrontEnd, ALongNameLosesItsInnermostBrackets) {
  const auto with_floats = [](std::size_t count) {
    const std::string symbol = "_ZTSN4sycl3_V16ReduceI4Mine4ListI" + std::string(count, 'f') + "EEE";
    return spirv::find_facts(with_kernels({symbol})).kernels.at(0).name;
  };
  EXPECT_EQ(with_floats(2), "sycl::Reduce<Mine, List<float, float> >");
  EXPECT_EQ(with_floats(50), "sycl::Reduce<Mine, List<...> >");
  EXPECT_THAT(with_floats(2000), ::testing::AnyOf("sycl::Reduce<...>", with_floats(50)));
}

TEST(SpirvFrontEnd, WhatItCannotReadIsNamed) {
  const auto refusal = [](const Request& request) { return spirv::find_facts(request).errors; };
  EXPECT_THAT(refusal(program_of("BC\xC0\xDE and so on, and on")), Contains(HasSubstr("not little-endian SPIR-V")));
  EXPECT_THAT(refusal(with_kernels({"k"}, "OpMemoryModel Physical32 OpenCL")), Contains(HasSubstr("64-bit addresses")));
  EXPECT_THAT(
      refusal(with_kernels({"k"}, "OpExtension \"SPV_INTEL_function_pointers\"\nOpMemoryModel Physical64 OpenCL")),
      Contains(HasSubstr("function pointers")));
  Request cut = with_kernels({"k"});
  cut.units[0].source.resize(cut.units[0].source.size() - 4);
  EXPECT_THAT(refusal(cut), Contains(HasSubstr("a function has no end")));
  Request mixed = with_kernels({"k"});
  mixed.units.push_back({.source = "void f(void) {}"});
  EXPECT_THAT(refusal(mixed), Contains(HasSubstr("both OpenCL C and SPIR-V")));
}

TEST(SpirvFrontEnd, AnIntegerOfAnOddWidthIsAccessedWithoutItsPadding) {
  const Twin twin = spirv::rewrite({program_of(testing::assemble_spirv(R"(
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %kernel "k"
    %void = OpTypeVoid
    %three_bytes = OpTypeInt 24 0
    %pointer = OpTypePointer CrossWorkgroup %three_bytes
    %type = OpTypeFunction %void %pointer
    %kernel = OpFunction %void None %type
    %in = OpFunctionParameter %pointer
    %start = OpLabel
    %value = OpLoad %three_bytes %in Aligned 1
    OpReturn
    OpFunctionEnd)"))});
  EXPECT_THAT(twin.sites, ElementsAre(Field(&Site::size, 3)));
}

TEST(SpirvFrontEnd, AnAccessInAnInlinedLibraryHeaderIsPlacedAtTheUsersCall) {
  const testing::TempFolder folder;
  std::filesystem::create_directories(folder / "include/sycl");
  testing::write_file(folder / "include/sycl/put.h",
                      "static void store(global int* p, int i) { p[i] = 1; }\n"
                      "static void put(global int* p, int i) { store(p, i); }\n");
  testing::write_file(
      folder / "my kernel.cl",
      "#include \"include/sycl/put.h\"\r\nkernel void k(global int* p, int i) {\r\n  put(p, i);\r\n}\r\n");
  for (const char* options : {"-O2 -g", "-O0 -g"}) {
    const Twin twin = spirv::rewrite({program_of(testing::compile_to_spirv(folder / "my kernel.cl", options))});
    ASSERT_EQ(twin.sites.size(), 1U) << options;
    const Position& position = twin.sites[0].position;
    EXPECT_EQ(position.file, folder / "my kernel.cl") << options;
    EXPECT_EQ(position.line, 3U) << options;
    EXPECT_EQ(position.text, "  put(p, i);") << options;
  }
}

}  // namespace
}  // namespace clsan::compiler
