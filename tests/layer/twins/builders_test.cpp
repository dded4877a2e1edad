// On NVIDIA, other processes build the twins. The layer below clsan makes a file "begun-N" for each twin that the
// program's own process builds, and the mock makes one for each process with a context.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"
#include "harness/slow_compiler.h"

namespace clsan::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOneKernel = "kernel void k(int at, global int* out) { out[at + out[0]] = 0; }";
constexpr const char* kThreeKernels = R"(
  kernel void a(int at, global int* out) { out[at + out[0]] = 0; }
  kernel void b(int at, global int* out) { out[at + out[1]] = 0; }
  kernel void c(int at, global int* out) { out[at + out[2]] = 0; })";
constexpr const char* kProvable =
    "kernel void provable(int at, global int* out) { out[at] = 0; } kernel void other(int x) {}";
constexpr const char* kOnlyInLeanTwins = "clsan_record_noted(clsan)";
// The program's own source has only the macro.
constexpr const char* kNameInUnused = "-DSTRANGE=only_in_unused_twin";
constexpr const char* kOnlyInUnusedTwin = "int only_in_unused_twin";

// The places for builders are the machine's, so there must be enough for tests that run at the same time.
Conditions with_builders(Environment environment = {}) {
  environment.try_emplace("MOCK_CONTEXTS", "listed");
  return above_slow_compiler(std::move(environment), {"builders=32", "keep-twins=."});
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

bool builders_end_soon() {
  for (int look = 0; look < 1000 && std::ranges::any_of(builders(), is_running); ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  return std::ranges::none_of(builders(), is_running);
}

pid_t parent_of(const std::string& process) {
  const std::string status = read_file("/proc/" + process + "/status");
  return std::stoi(status.substr(status.find("PPid:") + 5));
}

/// The last is never created. Only its twin contains kOnlyInUnusedTwin, and shares a part with the first of 13.
std::string kernels_and_an_unused_one(int count) {
  std::string source = kOneKernel;
  for (int other = 2; other < count; ++other) source += "kernel void other" + std::to_string(other) + "(int x) {}";
  return source + "kernel void unused(global int* out) { int STRANGE = out[0]; out[STRANGE] = 0; }";
}

/// A build holds a reference, so the layer has to wait before it can give the count.
void wait_for_builds(Session& cl) { ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT); }

void fault_in_first(Session& cl, cl_program program) {
  cl.launch(with(cl.own(make(clCreateKernel, program, "k"), clReleaseKernel), 4, cl.ints(4)));
  cl.finish();
}

cl_kernel make_busy(Session& cl, const char* source = kOneKernel) {
  cl_kernel kernel = with(cl.kernel("k", source), 0, cl.ints(4));
  for (int launch = 0; launch < kLaunchesUntilLean; ++launch) cl.launch(kernel);
  return kernel;
}

void fault_in_lean_twin(Session& cl) {
  cl_kernel kernel = make_busy(cl);
  await_files("twin-", 2);
  wait_for_builds(cl);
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

Conditions with_proofs(Environment environment = {}) {
  Conditions conditions = with_builders(std::move(environment));
  conditions.options.emplace_back("early-proofs=1");
  return conditions;
}

TEST(Builders, MakeATwinInCaseAProofFailsIfTheyAreThere) {
  const auto result = run(with_proofs(), [](Session& cl) {
    cl.program("kernel void a(global int* n) { atomic_inc(n); } kernel void b(global int* n) { atomic_dec(n); }");
    await_files("twin-", 2);
    cl_program program = cl.program(kProvable);
    await_files("twin-", 4);
    cl.launch(with(cl.own(make(clCreateKernel, program, "provable"), clReleaseKernel), 4, cl.ints(4)));
    cl.finish();
    require(files_that_start("begun-").empty() && files_that_start("twin-").size() == 4);
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), RanOnlyTwins()));
}

TEST(Builders, AloneMakeATwinInCaseAProofFails) {
  const auto result = run(with_proofs({{"MOCK_CONTEXTS", "exclusive"}}), [](Session& cl) {
    cl.launch(with(cl.kernel("provable", kProvable), 3, cl.ints(4)));
    cl.finish();
    std::this_thread::sleep_for(std::chrono::milliseconds{500});
    require(files_that_start("begun-").empty());
  });
  EXPECT_THAT(result, IsClean());
}

TEST(Builders, KernelIsCheckedThoughAnUnusedOneBreaksItsPart) {
  Conditions conditions = with_builders({{"MOCK_FAIL_BUILD", kOnlyInUnusedTwin}});
  conditions.options.emplace_back("exclude-kernels=other*");
  const auto result = run(conditions, [](Session& cl) {
    fault_in_first(cl, cl.program(kernels_and_an_unused_one(13).c_str(), kNameInUnused));
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), RanOnlyTwins()));
}

TEST(Builders, UnusedPartThatEndsItsBuilderIsNotBuiltInTheProgram) {
  const auto result = run(with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInUnusedTwin}}), [](Session& cl) {
    cl_program program = cl.program(kernels_and_an_unused_one(2).c_str(), kNameInUnused);
    await_files("endless", 1);
    await_files("twin-", 1);
    // The supervisors take their workers with them.
    for (const std::string& worker : builders()) {
      if (is_running(worker)) kill(parent_of(worker), SIGKILL);
    }
    require(builders_end_soon());
    fault_in_first(cl, program);
    require(files_that_start("begun-").empty());
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), RanOnlyTwins()));
}

Conditions with_three_builders_of_its_own() {
  Conditions conditions =
      with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInUnusedTwin}, {"MOCK_NAME_SUFFIX", std::to_string(getpid())}});
  conditions.options.emplace_back("builders=3");
  return conditions;
}

/// Gives the three builders twins that never end, and leaves the others of that many waiting in the line.
void hold_up_builders(Session& cl, int kernels) {
  std::string source;
  for (int kernel = 0; kernel < kernels; ++kernel)
    source += "kernel void k" + std::to_string(kernel) + "(global int* p) { int STRANGE = p[0]; p[STRANGE] = 0; }";
  cl.program(source.c_str(), kNameInUnused);
  await_files("endless-", 3);
}

void replace_one_builder() { kill(parent_of(files_that_start("endless-").front()), SIGKILL); }

TEST(Builders, TakeTheKernelsBesideALaunchedOneFirst) {
  const auto result = run(with_three_builders_of_its_own(), [](Session& cl) {
    hold_up_builders(cl, 8);
    cl_program program = cl.program(kThreeKernels);
    cl.own(make(clCreateKernel, program, "b"), clReleaseKernel);
    cl.launch(with(cl.own(make(clCreateKernel, program, "a"), clReleaseKernel), 0, cl.ints(4)));
    cl.finish();
    replace_one_builder();
    await_files("endless-", 4);
    await_files("twin-", 2);
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(Builders, TakeTheLongestFasterTwinFirst) {
  const auto result = run(with_three_builders_of_its_own(), [](Session& cl) {
    hold_up_builders(cl, 3);
    make_busy(cl);
    make_busy(cl, "kernel void k(int the_longer, global int* out) { out[the_longer + out[0]] = out[out[1]]; }");
    std::this_thread::sleep_for(std::chrono::seconds{1});  // For the second to be rewritten, of which there is no sign.
    replace_one_builder();
    await_files("twin-", 4);
    std::vector<std::string> twins = files_that_start("twin-");
    const auto last = std::ranges::max(twins, {}, [](const auto& each) { return fs::last_write_time("twin-" + each); });
    require(read_file("twin-" + last).find("the_longer") == std::string::npos);
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(Builders, AreNotStartedAgainForAPartThatARunDidWithout) {
  const TempFolder cache;
  Conditions conditions = with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInUnusedTwin}});
  conditions.options.insert(conditions.options.end(), {"cache-size=64M", "cache-dir=" + cache.path().string()});
  const auto first = run(conditions, [](Session& cl) {
    fault_in_first(cl, cl.program(kernels_and_an_unused_one(2).c_str(), kNameInUnused));
    await_files("endless", 1);
  });
  EXPECT_THAT(first, HasOnlyError({{"kind", "oob-write"}}));
  conditions.environment.erase("MOCK_ENDLESS_BUILD");
  const auto second = run(conditions, [](Session& cl) {
    cl_program program = cl.program(kernels_and_an_unused_one(2).c_str(), kNameInUnused);
    fault_in_first(cl, program);
    wait_for_builds(cl);
    require(builders().empty() && files_that_start("begun-").empty());
    cl.launch(with(cl.own(make(clCreateKernel, program, "unused"), clReleaseKernel), cl.ints(4)));
    cl.finish();
  });
  EXPECT_THAT(second, AllOf(HasOnlyError({{"kernel", "k"}}), RanOnlyTwins()));
}

// With so many kernels no part is built, which the launch has to learn from each of them.
TEST(Builders, LibrarysConstructorCanLaunch) {
  const auto result = run(with_builders(), [](Session& cl) {
    static Session* session = nullptr;
    session = &cl;
    void (*const launch)() = [] {
      session->launch(with(session->kernel("k", kernels_and_an_unused_one(65).c_str()), 4, session->ints(4)));
    };
    setenv("ON_LOAD", std::to_string(reinterpret_cast<std::uintptr_t>(launch)).c_str(), 1);
    require(dlopen(built("tests/mock/libclsan_plugin.so").c_str(), RTLD_NOW) != nullptr);
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), RanOnlyTwins()));
}

// PyOpenCL builds a scan, asks how large its groups may be, and builds it again.
TEST(Builders, GoOnWithTheTwinOfAReleasedProgramThatIsBuiltAgain) {
  const TempFolder cache;
  Conditions conditions = with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInUnusedTwin}});
  conditions.options.insert(conditions.options.end(), {"cache-size=64M", "cache-dir=" + cache.path().string()});
  const auto result = run(conditions, [](Session& cl) {
    const std::string source = kernels_and_an_unused_one(2);
    cl_program first = cl.program(source.c_str(), kNameInUnused);
    await_files("endless", 1);
    fs::remove("endless-" + files_that_start("endless-").front());
    fault_in_first(cl, cl.program(source.c_str(), kNameInUnused));
    cl.release(first);
    std::this_thread::sleep_for(std::chrono::seconds{3});
    show("begun again", !files_that_start("endless-").empty());
  });
  EXPECT_THAT(result, AllOf(Prints("begun again=0\n"), HasOnlyError({{"kind", "oob-write"}})));
}

TEST(Builders, HoldUpNoContextsReleaseForTheSakeOfAnother) {
  const auto result = run(with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInUnusedTwin}}), [](Session& cl) {
    const std::string source = kernels_and_an_unused_one(2);
    Session other{""};
    other.program(source.c_str(), kNameInUnused);
    await_files("endless", 1);
    fault_in_first(cl, cl.program(source.c_str(), kNameInUnused));
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}}));
}

TEST(Builders, EndThoughAForkedChildLivesOn) {
  const auto result = run(with_builders({{"MOCK_ENDLESS_BUILD", kOnlyInUnusedTwin}}), [](Session& cl) {
    cl_program program = cl.program(kernels_and_an_unused_one(2).c_str(), kNameInUnused);
    await_files("endless", 1);
    const pid_t child = fork();
    if (child == 0) {
      for (;;) pause();
    }
    cl.release(program);
    show("ended", builders_end_soon());
    kill(child, SIGKILL);
  });
  EXPECT_THAT(result, AllOf(Prints("ended=1\n"), IsClean()));
}

TEST(Builders, LeaveTheWorkToTheProgramIfTheDeviceTakesOnlyOneProcess) {
  const auto result = run(with_builders({{"MOCK_CONTEXTS", "exclusive"}}), [](Session& cl) {
    fault_in_lean_twin(cl);
    require(fs::exists("begun-2"));
  });
  EXPECT_THAT(result, FindsItWithALeanTwin());
}

TEST(Builders, AreGivenUpIfTheDriverCompilesTheirBinariesAgain) {
  const auto with_slow = [](const char* builds) {
    return run(with_builders({{"MOCK_SLOW_BUILD", builds}}), [](Session& cl) {
      cl.program((std::string{kThreeKernels} + kOneKernel).c_str());
      await_files("twin-", 4);
      wait_for_builds(cl);
      make_busy(cl);
      await_files("twin-", 6);
      wait_for_builds(cl);
      show("faster twin built in place", fs::exists("begun-2"));
    });
  };
  EXPECT_THAT(with_slow("binary"), AllOf(Prints("faster twin built in place=1\n"), IsClean(), RanOnlyTwins()));
  EXPECT_THAT(with_slow("source"), AllOf(Prints("faster twin built in place=0\n"), IsClean(), RanOnlyTwins()));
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
