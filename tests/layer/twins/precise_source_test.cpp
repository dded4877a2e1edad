// Twins of sources that reach the driver by each route, and in each version of the language.

#include <array>

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr const char* kPlain = R"(
  kernel void k(global int* cells, int over) {
    cells[0] = cells[3 + over];  //> oob-read; arg_name=cells; offset=16
  })";

cl_program unbuilt(Session& cl, const char* source) {
  return cl.own(make(clCreateProgramWithSource, cl.context, 1, &source, nullptr), clReleaseProgram);
}

void launch_from(Session& cl, cl_program program, int over) {
  cl.launch(with(cl.own(make(clCreateKernel, program, "k"), clReleaseKernel), cl.ints(4), over));
}

TEST(PreciseSource, MacrosAndIncludesKeepTheUsersFileAndLine) {
  static constexpr const char* kSource = R"(#include "peek.h"
    // The header's fault is on its second line, like this mark.  //> oob-read; file~peek.h; offset=16
    #define AT(p, i) \
      (p)[i]
    kernel void k(global int* cells, int over) {
      const int x = peek(cells, LAST + over);
      AT(cells, LAST + over) = x;  //> oob-write; file=<source>; offset=16
    #if LAST != 3
      cells[100] = 1;
    #endif
      cells[__LINE__ - 8 + over] = 1;  //> oob-write; file=<source>; offset=16
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    write_file("peek.h", "int peek(global int* p, int i) {\n  return p[i];\n}\n");
    const std::string options = "-D LAST=3 -I " + std::filesystem::current_path().string();
    cl_program program = cl.program(kSource, options.c_str());
    // The twin is made at the first launch, by when a generated header may be gone.
    std::filesystem::remove("peek.h");
    launch_from(cl, program, over);
  });
}

TEST(PreciseSource, BoundsCrossSeparatelyCompiledUnits) {
  static constexpr const char* kLibrary = R"(
    global int* next(global int* p) {
      p[4 * p[0]] = p[0];  //> oob-write; kernel=k; arg_name=cells; offset=16
      return p + 1;
    })";
  static constexpr const char* kMain = R"(#include "next.h"
    kernel void k(global int* cells, int over) { cells[0] = over; next(cells)[2] = 1; })";
  expect_marked_findings(kLibrary, [](Session& cl, int over) {
    cl_program header = unbuilt(cl, "global int* next(global int* p);\n");
    const char* name = "next.h";
    const std::array parts{unbuilt(cl, kMain), unbuilt(cl, kLibrary)};
    for (cl_program part : parts) {
      must(clCompileProgram(part, 1, &cl.device, nullptr, 1, &header, &name, nullptr, nullptr));
    }
    cl_program linked = make(clLinkProgram, cl.context, 1, &cl.device, nullptr, 2, parts.data(), nullptr, nullptr);
    launch_from(cl, cl.own(linked, clReleaseProgram), over);
  });
}

TEST(PreciseSource, BinaryHasATwinOnlyIfItsSourceIsKnown) {
  const TempFolder folder;
  const auto saving = [](Session& cl) {
    cl_program program = cl.program(kPlain);
    std::string binary(ask<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
    const char* bytes = binary.data();
    must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
    write_file(std::getenv("BINARY"), binary);
  };
  const auto loading = [](int over) {
    return [=](Session& cl) {
      const std::string binary = read_file(std::getenv("BINARY"));
      const size_t size = binary.size();
      const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
      cl_program program = make(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &bytes, nullptr);
      must(clBuildProgram(cl.own(program, clReleaseProgram), 1, &cl.device, nullptr, nullptr, nullptr));
      launch_from(cl, program, over);
      cl.finish();
    };
  };
  Conditions conditions{.mode = Mode::precise, .environment = {{"BINARY", folder / "k.bin"}}};
  EXPECT_THAT(run(conditions, saving), IsClean());
  EXPECT_THAT(run(conditions, loading(0)), AllOf(IsClean(), RanOnlyTwins()));
  EXPECT_THAT(run(conditions, loading(1)), FindsWhatIsMarkedIn(kPlain));
  conditions.options = {"cache-size=0"};
  EXPECT_THAT(run(conditions, loading(0)),
              AllOf(IsClean(), HasNote({{"kernel", "k"}, {"message", Mentions({"no twin"})}}),
                    HasSummary({{"launches", 1}, {"launches_instrumented", 0}})));
}

TEST(PreciseSource, EachVersionOfTheLanguageSeesItsOwnNumber) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* cells, int over) {
    #if __OPENCL_C_VERSION__ < 120
      cells[0] = cells[3 + over];  //> oob-read; offset=16; launch=1
    #elif __OPENCL_C_VERSION__ == 120
      cells[0] = cells[3 + over];  //> oob-read; offset=16; launch=2
    #elif __OPENCL_C_VERSION__ == 200
      cells[0] = cells[3 + over];  //> oob-read; offset=16; launch=3
    #elif __OPENCL_C_VERSION__ == 300
      volatile global atomic_int* at = (volatile global atomic_int*)cells + 3 + over;
      int x = atomic_load_explicit(at, memory_order_relaxed, memory_scope_device);  //> oob-read; offset=16; launch=4
      atomic_fetch_add_explicit(at, x, memory_order_relaxed, memory_scope_device);  //> oob-write; offset=16
    #endif
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    for (const char* options : {"-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0"}) {
      launch_from(cl, cl.program(kSource, options), over);
    }
  });
}

}  // namespace
}  // namespace clsan::testing
