#include <array>
#include <filesystem>
#include <iostream>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

std::string driver_version(const Session& cl) {
  return ask<std::array<char, 256>>(clGetDeviceInfo, cl.device, CL_DRIVER_VERSION).data();
}

/// Runs a kernel whose binary it keeps, as frameworks do, under the driver's version.
void run_from_cache(Session& cl) {
  const std::filesystem::path file = std::filesystem::path{std::getenv("BINARIES")} / driver_version(cl);
  if (!exists(file)) {
    cl_program built = cl.program("kernel void k(global int* p) { p[1] = p[0]; }");
    std::string binary(ask<size_t>(clGetProgramInfo, built, CL_PROGRAM_BINARY_SIZES), '\0');
    char* bytes = binary.data();
    must(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr));
    write_file(file, binary);
    std::cout << "built";
  }
  const std::string binary = read_file(file);
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program loaded =
      cl.own(make(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &bytes, nullptr), clReleaseProgram);
  must(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr));
  cl.launch(with(cl.own(make(clCreateKernel, loaded, "k"), clReleaseKernel), cl.ints(2)));
  cl.finish();
}

TEST(BinaryCache, MarkGivesCheckedRunsTheirOwnBinariesForAsLongAsTheSourceIsKept) {
  const TempFolder binaries;
  const TempFolder caches;
  const Environment environment{{"BINARIES", binaries.path()}};
  const auto checked = [&](const std::string& mark, const std::string& cache) {
    return run(
        {.options = {"mark-driver=" + mark, "cache-dir=" + (caches / cache).string()}, .environment = environment},
        run_from_cache);
  };
  const auto bare = [&] { return run({.wrapping = Wrapping::bare, .environment = environment}, run_from_cache); };
  const ResultMatcher instrumented = HasSummary({{"launches_instrumented", 1}});
  EXPECT_THAT(bare(), Prints("built"));
  EXPECT_THAT(checked("0", "a"), AllOf(Prints(""), HasNote({{"message", Mentions({"--mark-driver"})}})));
  EXPECT_THAT(checked("1", "a"), AllOf(Prints("built"), instrumented));
  EXPECT_THAT(checked("1", "a"), AllOf(Prints(""), instrumented));
  EXPECT_THAT(checked("1", "emptied"), AllOf(Prints("built"), instrumented));
  EXPECT_THAT(bare(), AllOf(Prints(""), ExitsWith(0)));
}

TEST(BinaryCache, WithoutACacheOfClsansOwnTheCureIsToHaveOne) {
  const TempFolder binaries;
  for (const char* option : {"cache-size=0", "cache-dir=/dev/null/cache"}) {
    EXPECT_THAT(run({.options = {option}, .environment = {{"BINARIES", binaries.path()}}}, run_from_cache),
                HasNote({{"message", Mentions({"came as a binary", "cache-dir", "cache-size"})}}));
  }
}

TEST(BinaryCache, BinaryThatWasSavedUnderClsanRunsWithoutIt) {
  const TempFolder binaries;
  const Environment environment{{"BINARIES", binaries.path()}};
  EXPECT_THAT(run({.environment = environment}, run_from_cache), AllOf(Prints("built"), IsClean()));
  EXPECT_THAT(run({.wrapping = Wrapping::bare, .environment = environment}, run_from_cache),
              AllOf(Prints(""), ExitsWith(0)));
}

TEST(BinaryCache, MarkedVersionHasTheSizeThatIsPromised) {
  const Result result = run({.options = {"mark-driver=1"}}, [](Session& cl) {
    size_t size = 0;
    must(clGetDeviceInfo(cl.device, CL_DRIVER_VERSION, 0, nullptr, &size));
    const std::string version = driver_version(cl);
    require(size == version.size() + 1 && version.find(" clsan-") != std::string::npos);
    std::string small(size - 1, '\0');
    must(clGetDeviceInfo(cl.device, CL_DRIVER_VERSION, small.size(), small.data(), &size));
    require(small.substr(0, size - 1) == version.substr(0, version.find(" clsan-")));
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
