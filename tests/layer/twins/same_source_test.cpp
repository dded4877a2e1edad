// A twin is made of the source as the driver read it: its pragmas, macros, headers and lines.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

/// Shows what the kernel `k` leaves in four ints.
Program showing(const std::string& source, const std::string& options = "") {
  return [=](Session& cl) {
    cl_mem cells = cl.ints(4);
    cl_program program = cl.program(source.c_str(), options.c_str());
    cl.launch(with(cl.own(make(clCreateKernel, program, "k"), clReleaseKernel), cells));
    for (const int cell : cl.read(cells, 4)) show("cell", cell);
  };
}

void expect_bare_result_from_twin(const Program& program, const Environment& environment = {}) {
  const Result bare = run({.wrapping = Wrapping::bare, .environment = environment}, program);
  EXPECT_THAT(bare, ExitsWith(0));
  EXPECT_THAT(run({.mode = Mode::precise, .environment = environment}, program),
              AllOf(IsClean(), RanOnlyTwins(), Prints(bare.out)));
}

TEST(SameSource, PragmasKeepTheirMacrosAndContinuationLines) {
  expect_bare_result_from_twin(
      showing("#define WIRE NARROW\n"
              "#pragma OPENCL EXTENSION cl_khr_global_int32_extended_atomics \\\r\n : enable\r\n"
              "#pragma /* a comment */ pack(push, /* over\n lines */ WIRE) // and another\n"
              "typedef struct { char tag; long value; } First;\n"
              "#pragma pack(pop)\n"
              "#undef WIRE\n"
              "#define PRAGMA(text) _Pragma(#text)\n"
              "#define PACKED(n, declaration) PRAGMA(pack(push, n)) declaration PRAGMA(pack(pop))\n"
              "PACKED(4, typedef struct { char tag; long value; } Second;)\n"
              "typedef struct { char tag; long value; } Third;\n"
              "kernel void k(global int* cells) {\n"
              "  const int WIRE = 1;\n"
              "  cells[0] = sizeof(First); cells[1] = sizeof(Second); cells[2] = sizeof(Third);\n"
              "#pragma unroll \\\n NARROW\n"
              "  for (int i = 0; i < 4; ++i) cells[3] += WIRE;\n"
              "  PRAGMA(unroll NARROW) for (int i = 0; i < 4; ++i) atomic_max(cells + 3, 4 * i);\n"
              "}\n",
              "-DNARROW=2"));
}

TEST(SameSource, ContractionStaysOffWhereAPragmaTurnsItOff) {
  expect_bare_result_from_twin(showing(R"cl(
    #define EXACT _Pragma("OPENCL FP_CONTRACT OFF")
    kernel void k(global int* cells) {
      const float x = 1 + 0x1p-12f + cells[0], y = -1 - 0x1p-11f + cells[1];
      cells[0] = as_int(x * x + y);
      { EXACT cells[1] = as_int(x * x + y); }
    })cl"));
}

TEST(SameSource, FeatureTestsGetTheDriversAnswers) {
  // Clang has had __builtin_popcountg since version 19, and the others for long.
  expect_bare_result_from_twin(showing(R"(
    #ifdef __has_builtin
    #define HAS(name) __has_builtin(name)
    #else
    #define HAS(name) 0
    #endif
    kernel void k(global int* cells) {
    #if HAS(__builtin_popcountg)
      cells[0] = __builtin_popcountg(7U);
    #elif HAS(__builtin_popcount) && \
          __has_attribute(noinline)
      cells[1] = __builtin_popcount(7U);
    #endif
      cells[2] = HAS(__builtin_expect) + 2 * HAS(__builtin_nothing);
    })"));
}

TEST(SameSource, DefaultsGiveWayToTheDriversMacros) {
  static constexpr const char* kSource = R"(
    #ifndef min
    #define min(a, b) 7
    #endif
    #ifndef M_PI_F
    #define M_PI_F 4
    #endif
    #ifndef NAME
    #define NAME 5
    #endif
    kernel void k(global int* cells) {
      cells[0] = min(cells[1], 3);
      cells[1] = M_PI_F * NAME;
    #if __clang_patchlevel__ == 7 || defined(__BITINT_MAXWIDTH__) && __BITINT_MAXWIDTH__ > 128
      cells[2] = 1;
    #endif
    #if defined(__FAST_RELAXED_MATH__) || defined(__FPCLASS_SNAN)
      cells[3] = 1;
    #endif
    })";
  expect_bare_result_from_twin(showing(kSource));
  expect_bare_result_from_twin(showing(kSource, "-cl-fast-relaxed-math"));
}

/// The mock uses PoCL's compiler, which optimises and has a macro for `min`.
void expect_macros_of_nvidia_mock(const Environment& environment) {
  const Program program = showing(R"(
    #ifndef __OPTIMIZE__
    #define __OPTIMIZE__ 7
    #endif
    #ifndef min
    #define min(a, b) 7
    #endif
    kernel void k(global int* cells) {
      cells[0] = __OPTIMIZE__;
      cells[1] = min(cells[2] + 2, 3);
    #if __OPENCL_C_VERSION__ == 110
      cells[2] = 3;
    #endif
    })",
                                  "-cl-std=CL1.1");
  EXPECT_THAT(run({.device = Device::nvidia_mock,
                   .mode = Mode::precise,
                   .options = {"cache-size=0"},
                   .environment = environment},
                  program),
              AllOf(IsClean(), RanOnlyTwins(), Prints("cell=1\ncell=2\ncell=3\ncell=0\n")));
}

TEST(SameSource, NvidiasMacrosAreLearntWithoutABuild) {
  expect_macros_of_nvidia_mock({{"MOCK_FAIL_BUILD", "clsan_probe"}});
}

TEST(SameSource, NvidiasMacrosAreLearntFromABuildIfItsObjectsHideTheirNames) {
  expect_macros_of_nvidia_mock({{"MOCK_OPAQUE_OBJECTS", "1"}});
}

TEST(SameSource, ADefaultDoesNotProveAnOverflowAway) {
  // The driver optimises, and clsan's reading does not.
  const Result result = run({.device = Device::pocl, .mode = Mode::precise}, [](Session& cl) {
    cl_kernel kernel = cl.kernel("k", R"(
      #ifndef __OPTIMIZE__
      #define __OPTIMIZE__ 0
      #endif
      kernel void k(global int* cells) { if (get_global_id(0) < 4) cells[get_global_id(0) + __OPTIMIZE__] = 1; })");
    cl.launch(with(kernel, cl.ints(4)), {.global = 1 << 20, .local = 64});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 16}}));
}

TEST(SameSource, ADriversMacroMayBeUsedWithoutATest) {
  EXPECT_THAT(run({.device = Device::pocl, .mode = Mode::precise},
                  showing("kernel void k(global int* cells) { cells[0] = __OPTIMIZE__; }")),
              AllOf(IsClean(), RanOnlyTwins(), Prints("cell=1\ncell=0\ncell=0\ncell=0\n")));
}

TEST(SameSource, TheCompilersVersionIsTheDriversWithoutATest) {
  expect_bare_result_from_twin(showing("kernel void k(global int* cells) { cells[0] = __clang_patchlevel__; }"));
}

TEST(SameSource, OptionsFromTheDriversEnvironmentCount) {
  expect_bare_result_from_twin(
      showing("#ifndef N\n#define N 1\n#endif\nkernel void k(global int* cells) { cells[N] = N; }"),
      {{"POCL_EXTRA_BUILD_FLAGS", "-DN=2"}});
}

TEST(SameSource, HeadersThatAppearOrChangeAfterTheBuildAreIgnored) {
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    const std::filesystem::path here = std::filesystem::current_path();
    std::filesystem::create_directory("first");
    std::filesystem::create_directory("second");
    write_file("second/a.h", "#define A 1\n");
    write_file("second/b.h", "#define B 2\n");
    cl_program program =
        cl.program("#include \"a.h\"\n#include \"b.h\"\nkernel void k(global int* cells) { cells[0] = 10 * A + B; }",
                   ("-I " + (here / "first").string() + " -I " + (here / "second").string()).c_str());
    write_file("first/a.h", "#define A 8\n");
    write_file("second/b.h", "#define B 9\n");
    cl_mem cells = cl.ints(1);
    cl.launch(with(cl.own(make(clCreateKernel, program, "k"), clReleaseKernel), cells));
    show("cell", cl.read(cells, 1)[0]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Prints("cell=12\n")));
}

TEST(SameSource, LineDirectivesNameThePlaceAndTheTextIsStillQuoted) {
  const Result result = run({.mode = Mode::precise}, showing("#line 40 \"scale.cl\"\n"
                                                             "kernel void k(global int* cells) {\n"
                                                             "  cells[4] = 1;\n"
                                                             "}\n"));
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}, {"file", "scale.cl"}, {"line", 41}}),
                            Logs({"scale.cl:41:3", "cells[4] = 1;"})));
}

TEST(SameSource, TextAfterANullByteCountsOnlyIfTheDriverCompilesIt) {
  const Program counting_terminators = [](Session& cl) {
    static constexpr char kFirst[] = "kernel void k(global int* cells) { cells[0] = 1; }\n";
    static constexpr char kSecond[] = "kernel void other(global int* cells) { cells[0] = 2; }\n";
    std::array<const char*, 2> strings{kFirst, kSecond};
    const std::array lengths{sizeof kFirst, sizeof kSecond};
    cl_program program =
        cl.own(make(clCreateProgramWithSource, cl.context, 2, strings.data(), lengths.data()), clReleaseProgram);
    must(clBuildProgram(program, 1, &cl.device, nullptr, nullptr, nullptr));
    cl_mem cells = cl.ints(1);
    const char* last = ask<size_t>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) == 2 ? "other" : "k";
    cl.launch(with(cl.own(make(clCreateKernel, program, last), clReleaseKernel), cells));
    show("cell", cl.read(cells, 1)[0]);
  };
  expect_bare_result_from_twin(counting_terminators);
  EXPECT_THAT(run({.device = Device::generic_mock, .mode = Mode::precise}, counting_terminators),
              AllOf(IsClean(), RanOnlyTwins(), Prints("cell=2\n")));
}

}  // namespace
}  // namespace clsan::testing
