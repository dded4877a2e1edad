// Faults in the source itself, and the routes by which a source reaches the driver.

#include <fstream>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr const char* kFill = "kernel void fill(global int* cells) { cells[get_global_id(0)] = 1; }";

cl_program unbuilt(Session& cl, const std::string& source) {
  const char* text = source.c_str();
  return cl.own(make(clCreateProgramWithSource, cl.context, 1, &text, nullptr), clReleaseProgram);
}

Program building(const std::string& source, const std::string& options = "") {
  return [=](Session& cl) {
    show("built", clBuildProgram(unbuilt(cl, source), 1, &cl.device, options.c_str(), nullptr, nullptr) == CL_SUCCESS);
  };
}

void launch_fill(Session& cl, cl_program program, cl_mem_flags flags) {
  cl_kernel kernel = cl.own(make(clCreateKernel, program, "fill"), clReleaseKernel);
  cl.launch(with(kernel, cl.buffer(32, flags)), {.global = 8});
  cl.finish();
}

ResultMatcher WritesReadOnlyCells() {
  return HasOnlyError({{"kind", "readonly-write"}, {"arg_name", "cells"}, {"line", 1}});
}

TEST(SourceCast, NamesTheParameterAndTheCorrectedCast) {
  const std::string source =
      "typedef struct { float x; } Point;\n"
      "kernel void move(global float* data) {\n"
      "  ((SPACE Point*)data)->x = 1;\n"
      "}\n";
  EXPECT_THAT(run(building(source, "-DSPACE=")), HasOnlyError({{"kind", "address-space-cast"},
                                                               {"kernel", "move"},
                                                               {"arg_name", "data"},
                                                               {"line", 3},
                                                               {"hint", Mentions({"global Point"})}}));
  EXPECT_THAT(run(building(source, "-DSPACE=global")), IsClean());
}

TEST(SourceCast, IsExplainedWhenTheDriverLacksTheGenericSpaceThatItAnnounces) {
  const std::string source = "typedef struct { float x; } S; kernel void k(global float* a) { a[0] = ((S*)a)->x; }";
  EXPECT_THAT(run({.device = Device::pocl}, building(source, "-cl-std=CL2.0")),
              HasOnlyError({{"kind", "address-space-cast"}, {"arg_name", "a"}}));
}

TEST(SourceDeclaration, EachForbiddenParameterIsNamed) {
  for (const std::string type : {"size_t", "bool", "float*", "Sized"}) {
    const Result result = run(building("typedef struct { size_t n; } Sized;\nkernel void take(" + type + " it) {}"));
    EXPECT_THAT(result, HasOnlyError({{"kind", "arg-declaration"}, {"arg_name", "it"}, {"line", 2}})) << type;
  }
  EXPECT_THAT(run(building("kernel void take(ulong it) {}")), IsClean());
}

TEST(SourceDeclaration, FailedBuildComesWithTheDriversLog) {
  const Result result = run({.device = Device::pocl}, building("kernel void take(bool it) {}"));
  EXPECT_THAT(result,
              HasOnlyError({{"kind", "arg-declaration"}, {"details", Mentions({"cannot be used as the type"})}}));
  EXPECT_THAT(result, Prints("built=0\n"));
}

TEST(SourceRoute, HeadersAreFoundAndReadAgainWhenTheyChange) {
  const TempFolder folder;
  const std::string include = folder.path();
  const auto counting_in = [&](const std::string& type) {
    return [=](Session& cl) {
      const char* shared = std::getenv("HEADER_FOLDER");
      std::ofstream{std::string{shared} + "/count.h"} << "typedef " << type << " Count;\n";
      building("#include \"count.h\"\nkernel void take(Count n) {}", std::string{"-I "} + shared)(cl);
    };
  };
  const Conditions conditions{.environment = {{"HEADER_FOLDER", include}}};
  EXPECT_THAT(run(conditions, counting_in("size_t")), HasOnlyError({{"kind", "arg-declaration"}, {"arg_name", "n"}}));
  EXPECT_THAT(run(conditions, counting_in("ulong")), IsClean());
}

TEST(SourceRoute, ProgramReloadedFromItsBinaryKeepsItsFacts) {
  const auto reloading = [](cl_mem_flags flags) {
    return [=](Session& cl) {
      cl_program original = cl.program(kFill);
      const auto size = ask<size_t>(clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
      std::vector<unsigned char> binary(size);
      const unsigned char* bytes = binary.data();
      must(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
      cl_program reloaded =
          cl.own(make(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &bytes, nullptr), clReleaseProgram);
      must(clBuildProgram(reloaded, 1, &cl.device, nullptr, nullptr, nullptr));
      launch_fill(cl, reloaded, flags);
    };
  };
  EXPECT_THAT(run(reloading(CL_MEM_READ_ONLY)), WritesReadOnlyCells());
  EXPECT_THAT(run(reloading(CL_MEM_WRITE_ONLY)), IsClean());
}

TEST(SourceRoute, LinkedProgramHasTheFactsOfItsParts) {
  const auto linking = [](cl_mem_flags flags) {
    return [=](Session& cl) {
      cl_program header = unbuilt(cl, "int one(void);\n");
      const char* header_name = "one.h";
      const std::array parts{
          unbuilt(cl, "#include \"one.h\"\nkernel void fill(global int* cells) { cells[get_global_id(0)] = one(); }"),
          unbuilt(cl, "int one(void) { return 1; }")};
      for (cl_program part : parts) {
        must(clCompileProgram(part, 1, &cl.device, nullptr, 1, &header, &header_name, nullptr, nullptr));
      }
      cl_program linked = make(clLinkProgram, cl.context, 1, &cl.device, nullptr, 2, parts.data(), nullptr, nullptr);
      launch_fill(cl, cl.own(linked, clReleaseProgram), flags);
    };
  };
  EXPECT_THAT(run(linking(CL_MEM_READ_ONLY)),
              HasOnlyError({{"kind", "readonly-write"}, {"arg_name", "cells"}, {"line", 2}}));
  EXPECT_THAT(run(linking(CL_MEM_WRITE_ONLY)), IsClean());
}

}  // namespace
}  // namespace clsan::testing
