// What other drivers accept, played from their macros.

#include "compiler/protocol/twin.h"
#include "tool.h"

namespace clsan::compiler {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

Twin twin_of(const Unit& unit) {
  const TwinRequest request{.program = {{unit}}, .is_for_gpu = true};
  return decode<Twin>(testing::run_process({.arguments = {CLSAN_COMPILER, "twin"}, .input = encode(request)}).out);
}

void expect_twin(const Unit& unit) {
  const Facts facts = facts_of(unit);
  EXPECT_THAT(facts.errors, IsEmpty()) << unit.options;
  EXPECT_THAT(facts.flaws, IsEmpty()) << unit.options;
  EXPECT_EQ(twin_of(unit).failure, "") << unit.options;
}

Dialect with_extensions(std::initializer_list<const char*> names) {
  Dialect dialect;
  for (const char* name : names) dialect.macros[name] = "1";
  return dialect;
}

/// It takes -cl-std=CL2.0 and CL3.0, and defines no macro for any feature.
Dialect nvidia() {
  Dialect dialect = with_extensions({"__NV_CL_C_VERSION", "cl_khr_fp64", "cl_khr_global_int32_base_atomics"});
  dialect.target = Dialect::Target::nvptx;
  for (const std::string feature :
       {"atomic_order_acq_rel", "atomic_order_seq_cst", "atomic_scope_device", "atomic_scope_all_devices", "images",
        "generic_address_space", "program_scope_global_variables", "read_write_images", "pipes", "device_enqueue"}) {
    dialect.absent.push_back("__opencl_c_" + feature);
  }
  return dialect;
}

TEST(Dialects, NvidiaHasAtomicsAndVariablesThatItDoesNotAnnounce) {
  const std::string source = R"(
    #if defined(__opencl_c_atomic_scope_device) || defined(__opencl_c_program_scope_global_variables)
    #error announced
    #endif
    global int steps = 0;
    kernel void k(global atomic_int* lock, global float* values, read_only image2d_t image) {
      static global int calls;
      while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device)) continue;
      atomic_fetch_add_explicit(lock + 1, ++steps + ++calls, memory_order_acq_rel);
      vstore4(vload4(1, values) + read_imagef(image, (int2)0), 0, values);
      atomic_store_explicit(lock, atomic_load(lock + 2), memory_order_seq_cst, memory_scope_all_svm_devices);
      atomic_store(lock, 0);
    })";
  for (const char* options : {"-cl-std=CL2.0", "-cl-std=CL3.0"}) {
    expect_twin({.source = source, .options = options, .dialect = nvidia()});
  }
}

TEST(Dialects, AnUnannouncedGenericSpaceMakesACastValid) {
  Unit unit{.source = "kernel void k(global int* p) { *(float*)p = vload2(0, p).x; }",
            .options = "-cl-std=CL3.0",
            .dialect = nvidia()};
  EXPECT_EQ(facts_of(unit).flaws.size(), 1);
  unit.dialect.unannounced = {"__opencl_c_generic_address_space"};
  expect_twin(unit);
}

TEST(Dialects, AGenericPointerSharesMemoryOnlyIfTheKernelHasLocalMemory) {
  const auto shares = [](const std::string& parameter, const std::string& body) {
    const std::string source = "void put(int* to) { *to = 1; } kernel void k(" + parameter + ") { " + body + " }";
    const Unit unit{.source = source, .options = "-cl-std=CL2.0", .dialect = nvidia()};
    return compiler::twin_of({.program = {{unit}}, .passes = {kRacesPass}}).kernels.at(0).shares;
  };
  EXPECT_FALSE(shares("global int* p", "put(p);"));
  EXPECT_TRUE(shares("local int* p", "put(p);"));
  EXPECT_TRUE(shares("int at", "local int tile[4]; put(tile + at);"));
}

TEST(Dialects, IntelsBuiltInsComeWithTheirExtensions) {
  const std::string source = R"(
    kernel void k(global uint* p, global uchar* bytes, local ulong* longs, read_only image2d_t image) {
      p[0] = intel_sub_group_shuffle(p[1], get_sub_group_local_id()) + intel_sub_group_block_read2(p).y;
      intel_sub_group_block_write_uc4(bytes, intel_sub_group_shuffle_xor(intel_sub_group_block_read_uc4(image, 0), 1));
      intel_sub_group_block_write_ul(longs, intel_sub_group_media_block_read_us2((int2)0, 2, 2, image).x);
      p[2] = intel_sub_group_u8_i8_matrix_mad_k32((uint2)1, (int8)2, (int2)3).y + intel_convert_bfloat16_as_ushort(1);
    })";
  const Dialect intel = with_extensions(
      {"cl_intel_subgroups", "cl_intel_subgroups_char", "cl_intel_subgroups_short", "cl_intel_subgroups_long",
       "cl_intel_subgroup_local_block_io", "cl_intel_media_block_io", "cl_intel_subgroup_matrix_multiply_accumulate",
       "cl_intel_bfloat16_conversions", "cl_intel_device_side_avc_motion_estimation", "cl_khr_fp16"});
  for (const char* options : {"", "-cl-std=CL2.0", "-cl-std=CL3.0"}) {
    expect_twin({.source = source, .options = options, .dialect = intel});
  }
  expect_twin({.source = "uint intel_sub_group_shuffle(uint x) { return x; }\n"
                         "kernel void k(global uint* p) { *p = intel_sub_group_shuffle(1); }",
               .dialect = nvidia()});
}

TEST(Dialects, AmdsAndArmsBuiltInsAreKnown) {
  Dialect amd = with_extensions({"__AMDGCN__", "cl_amd_media_ops", "cl_amd_media_ops2"});
  amd.target = Dialect::Target::amdgcn;
  for (const char* options : {"", "-cl-std=CL2.0"}) {
    expect_twin({.source = "kernel void k(global uint* p) { uint own[2] = {1, 2};\n"
                           "  p[0] = amd_bitalign(p[1], own[p[2]], 8U) + amd_bfe(p[1], 1U, 2U) + "
                           "__builtin_amdgcn_readfirstlane(p[3]); }",
                 .options = options,
                 .dialect = amd});
  }
  expect_twin({.source = "kernel void k(global uint* p) { p[arm_get_core_id()] = arm_dot((uchar4)1, (uchar4)2); }",
               .dialect = with_extensions({"cl_arm_core_id", "cl_arm_integer_dot_product_int8"})});
}

TEST(Dialects, CxxIsReadAsFarAsItIsC) {
  expect_twin({.source = "kernel void k(global int* p) { *(float*)p = 1; }", .options = "-cl-std=CLC++"});
  const Facts facts = facts_of({.source = "template <class T> T twice(T x) { return 2 * x; }\n"
                                          "kernel void k(global int& one, global int* p) { *(float*)p = twice(one); }",
                                .options = "-cl-std=CLC++"});
  EXPECT_THAT(facts.errors, Contains(HasSubstr("reads C++ for OpenCL only as far as")));
  EXPECT_THAT(facts.flaws, IsEmpty());
}

TEST(Dialects, CxxHasATwinOnlyWhereItMeansTheSameAsC) {
  const auto twin_with = [](const std::string& code, const char* options) {
    return twin_of({.source = "kernel void k(global int* p, uchar a, uchar b) { " + code + " }", .options = options});
  };
  EXPECT_EQ(twin_with("*p = clz(*p ? a : 1) + 'a';", "-cl-std=CLC++").units.at(0).options, "-w -cl-std=CL2.0");
  for (const char* code : {"*p = clz(*p ? a : b);", "*p = sizeof('a');", "*p = sizeof(a < b);", "struct Empty {};",
                           "int4 lanes = a < 1;"}) {
    EXPECT_THAT(twin_with(code, "-cl-std=CLC++2021").failure, HasSubstr("something else in C")) << code;
    EXPECT_EQ(twin_with(code, "-cl-std=CL3.0").failure, "") << code;
  }
}

TEST(Dialects, FeatureTestThatTheDriverCannotBeAskedIsAnError) {
  for (const std::string test : {"__has_attribute(WANTED)", "__has_warning(\"-Wall\")"}) {
    const Facts facts = facts_of({.source = "#define WANTED aligned\n#if " + test + "\n#endif\n", .dialect = nvidia()});
    EXPECT_THAT(facts.errors, Contains(HasSubstr("cannot ask the driver"))) << test;
  }
}

TEST(Dialects, FactsListWhatTheSourceLeavesToTheDriver) {
  const Facts facts = facts_of({.source = R"(
    #define EITHER(x) (x || FROM_A_MACRO)
    #ifndef DEFAULTED
    #define DEFAULTED 1
    #endif
    #if EITHER(OWN) + CHAR_BIT && defined(M_PI_F) && __has_builtin(__builtin_expect)
    #ifdef NEVER_REACHED
    #endif
    #endif
    constant int used = UNTESTED;)",
                                .options = "-DOWN=1",
                                .dialect = nvidia()});
  for (const char* name : {"DEFAULTED", "FROM_A_MACRO", "UNTESTED"}) {
    EXPECT_THAT(facts.outside_macros, Contains(Pair(name, std::nullopt)));
  }
  EXPECT_THAT(facts.outside_macros, Contains(Pair("CHAR_BIT", "8")));
  EXPECT_THAT(facts.outside_macros, Contains(Pair("M_PI_F", "")));
  for (const char* name : {"OWN", "EITHER", "x", "defined", "NEVER_REACHED"}) {
    EXPECT_THAT(facts.outside_macros, Not(Contains(::testing::Key(name))));
  }
  EXPECT_THAT(facts.feature_tests, ElementsAre("__has_builtin(__builtin_expect)"));
}

TEST(Dialects, FactsListTheCompilersMacrosThatTheCodeUsesButNotThoseOfTheLanguage) {
  const Facts facts = facts_of({.source = R"(
    #define OWN __SIZEOF_LONG__
    kernel void k(global int* out) { out[0] = OWN + __clang_patchlevel__ + CHAR_BIT + M_PI_F + __LINE__; })",
                                .dialect = nvidia()});
  EXPECT_THAT(facts.outside_macros, ElementsAre(Pair("__SIZEOF_LONG__", "8"), ::testing::Key("__clang_patchlevel__")));
}

}  // namespace
}  // namespace clsan::compiler
