// On NVIDIA, other processes build the twins. The layer below clsan makes a file "begun-N" for each twin that the
// program's own process builds, and the mock makes one for each process with a context.

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOneKernel = "kernel void k(int at, global int* out) { out[at + out[0]] = 0; }";
constexpr const char* kThreeKernels = R"(
  kernel void a(int at, global int* out) { out[at + out[0]] = 0; }
  kernel void b(int at, global int* out) { out[at + out[1]] = 0; }
  kernel void c(int at, global int* out) { out[at + out[2]] = 0; })";
constexpr const char* kOnlyInLeanTwins = "clsan_record_noted(clsan)";

// The places for builders are the machine's, so there must be enough for tests that run at the same time.
Conditions with_builders(Environment environment = {}) {
  environment["OPENCL_LAYERS"] = built("tests/mock/libclsan_slow_compiler_layer.so:") + built("lib/libclsan.so");
  environment.try_emplace("MOCK_CONTEXTS", "listed");
  return {.device = Device::nvidia_mock,
          .wrapping = Wrapping::layer,
          .options = {"builders=32", "cache-size=0", "wait-for-twins=0", "keep-twins=."},
          .environment = environment};
}

std::vector<std::string> files_that_start(const std::string& start) {
  std::vector<std::string> rests;
  for (const auto& entry : fs::directory_iterator{"."}) {
    const std::string name = entry.path().filename();
    if (name.starts_with(start)) rests.push_back(name.substr(start.size()));
  }
  return rests;
}

void await_files(const std::string& start, size_t count) {
  while (files_that_start(start).size() < count) std::this_thread::sleep_for(std::chrono::milliseconds{5});
}

std::vector<std::string> builders() {
  std::vector<std::string> processes = files_that_start("context-");
  std::erase(processes, std::to_string(getpid()));
  return processes;
}

/// A zombie has no command line.
bool is_running(const std::string& process) { return std::ifstream{"/proc/" + process + "/cmdline"}.get() != EOF; }

cl_kernel make_busy(Session& cl) {
  cl_kernel kernel = with(cl.kernel("k", kOneKernel), 0, cl.ints(4));
  for (int launch = 0; launch < kLaunchesUntilLean; ++launch) cl.launch(kernel);
  return kernel;
}

void fault_in_lean_twin(Session& cl) {
  cl_kernel kernel = make_busy(cl);
  await_files("twin-", 2);
  // This waits for the rest of the build.
  ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT);
  cl.launch(with(kernel, 4));
  cl.finish();
}

ResultMatcher FindsItWithALeanTwin() { return AllOf(HasOnlyError({{"kind", "oob-write"}}), Logs({"ran a lean twin"})); }

TEST(Builders, MakeTheFasterTwinAndAreNoChildrenOfTheProgram) {
  const auto result = run(with_builders(), [](Session& cl) {
    fault_in_lean_twin(cl);
    require(!fs::exists("begun-2") && !builders().empty());
    require(waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD);
  });
  EXPECT_THAT(result, FindsItWithALeanTwin());
}

TEST(Builders, MakeTheTwinsOfKernelsThatAreYetToBeCreated) {
  const auto result = run(with_builders(), [](Session& cl) {
    cl_program program = cl.program(kThreeKernels);
    await_files("twin-", 3);
    for (const char* name : {"a", "b", "c"})
      cl.launch(with(cl.own(make(clCreateKernel, program, name), clReleaseKernel), 4, cl.ints(4)));
    cl.finish();
    require(files_that_start("begun-").empty() && files_that_start("twin-").size() == 3);
  });
  EXPECT_THAT(result, AllOf(HasFindings(3), HasFinding({{"kernel", "c"}, {"line", "4"}}), RanOnlyTwins()));
}

TEST(Builders, LeaveTheWorkToTheProgramIfTheDeviceTakesOnlyOneProcess) {
  const auto result = run(with_builders({{"MOCK_CONTEXTS", "exclusive"}}), [](Session& cl) {
    fault_in_lean_twin(cl);
    require(fs::exists("begun-2"));
  });
  EXPECT_THAT(result, FindsItWithALeanTwin());
}

TEST(Builders, EndWhenTheProgramLacksMemory) {
  const auto conditions = with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInLeanTwins}, {"MOCK_FAIL_ABOVE", "50000000"}});
  const auto result = run(conditions, [](Session& cl) {
    make_busy(cl);
    await_files("endless", 1);
    require(std::ranges::any_of(builders(), is_running));
    require(!clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 60'000'000, nullptr, nullptr));
    require(std::ranges::none_of(builders(), is_running));
    std::puts("ended");
    std::fflush(stdout);
    _exit(0);
  });
  EXPECT_THAT(result, Prints("ended\n"));
}

TEST(Builders, HoldUpNoExitAndEndWithTheProgram) {
  const auto result = run(with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInLeanTwins}}), [](Session& cl) {
    make_busy(cl);
    await_files("endless", 1);
    for (const std::string& builder : builders()) std::puts(builder.c_str());
  });
  EXPECT_THAT(result, IsClean());
  std::istringstream printed{result.out};
  int count = 0;
  for (std::string builder; printed >> builder; ++count) {
    for (int look = 0; look < 1000 && is_running(builder); ++look)
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    EXPECT_FALSE(is_running(builder));
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace clsan::testing
