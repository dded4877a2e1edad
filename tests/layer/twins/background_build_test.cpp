// Two layers lie below clsan. One holds a twin's build until the program lets it go, and the other prints each change
// of executable.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "harness/harness.h"
#include "harness/slow_compiler.h"
#include "harness/terminal.h"

namespace clsan::testing {
namespace {

// No proof covers it.
constexpr const char* kScatter = "kernel void scatter(global int* out, int at) { out[at + out[0]] = 0; }";
constexpr int kEnoughForAFasterTwin = 40;

Conditions with_slow_compiler(Environment environment, std::vector<std::string> options = {}) {
  environment["TRACED_KERNEL"] = "scatter";
  return above_slow_compiler(std::move(environment), std::move(options),
                             built("tests/mock/libclsan_tracing_layer.so:"));
}

void scatter_to(Session& cl, int at) {
  cl.launch(with(cl.kernel("scatter", kScatter), cl.ints(4), at));
  cl.finish();
}

void begin_twin(Session& cl) {
  cl.program(kScatter);
  await_file("begun-1");
}

ResultMatcher FindsItWithATwin() { return HasOnlyError({{"kind", "oob-write"}, {"work_item", "[0,0,0]"}}); }

TEST(BackgroundBuild, TwinIsBuiltBesideTheProgramAndChecksItsFirstLaunch) {
  const auto result =
      run(with_slow_compiler({{"AWAITS_TWIN", "1"}, {"HELD_TWIN", "1"}, {"HELD_SECONDS", "1"}}), [](Session& cl) {
        scatter_to(cl, 4);
        require(!std::filesystem::exists("begun-2"));
      });
  EXPECT_THAT(result, AllOf(Prints("twin 1\n"), FindsItWithATwin()));
}

TEST(BackgroundBuild, OneSourceThatIsBuiltTwiceAtOnceHasOneTwinCompiled) {
  const Environment held{{"HELD_TWIN", "1"}, {"HELD_SECONDS", "1"}};
  const auto result = run(with_slow_compiler(held, {"cache-size=64M", "cache-dir=own-cache"}), [](Session& cl) {
    begin_twin(cl);
    cl_kernel again = cl.own(make(clCreateKernel, cl.program(kScatter), "scatter"), clReleaseKernel);
    cl.launch(with(again, cl.ints(4), 4));
    cl.finish();
    require(!std::filesystem::exists("begun-2"));
  });
  EXPECT_THAT(result, FindsItWithATwin());
}

TEST(BackgroundBuild, NoTwinIsBuiltForAProgramThatWillNotBeChecked) {
  for (const char* option : {"mode=fast", "exclude-kernels=scatter"}) {
    const auto result = run(with_slow_compiler({}, {option}), [](Session& cl) {
      scatter_to(cl, 1);
      // This waits for every build.
      ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT);
      require(!std::filesystem::exists("begun-1"));
    });
    EXPECT_THAT(result, IsClean());
  }
}

TEST(BackgroundBuild, LaunchesGoOnUntilTheFasterTwinIsReady) {
  const auto result = run(with_slow_compiler({{"HELD_TWIN", "2"}}), [](Session& cl) {
    cl_kernel kernel = with(cl.kernel("scatter", kScatter), cl.ints(4), 1);
    for (int launch = 0; launch < kEnoughForAFasterTwin; ++launch) cl.launch(kernel);
    await_file("begun-2");
    for (int launch = 0; launch < kEnoughForAFasterTwin; ++launch) cl.launch(kernel);
    cl.finish();
    require(!std::filesystem::exists("ended-2"));
    std::puts("let go");
    write_file("go", "");
    ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT);
    cl.launch(kernel);
    cl.finish();
    require(!std::filesystem::exists("begun-3"));
  });
  EXPECT_THAT(result, AllOf(Prints("twin 1\nlet go\ntwin 2\n"), IsClean()));
}

TEST(BackgroundBuild, LaunchThatIsTooLargeForTheFasterTwinGetsTheCommonOne) {
  const Environment refusal{{"REFUSED_TWIN_SIZE", "2"}, {"REFUSED_TWIN", "twin 2"}};
  const auto result = run(with_slow_compiler(refusal, {"wait-for-twins=1"}), [](Session& cl) {
    cl_mem out = cl.ints(4);
    cl_kernel kernel = with(cl.kernel("scatter", kScatter), out, 1);
    for (int launch = 0; launch < kEnoughForAFasterTwin; ++launch) cl.launch(kernel);
    cl.launch(with(kernel, out, 4), {.global = 2});
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(Prints("twin 1\ntwin 2\ntwin 1\n"), FindsItWithATwin(), ::testing::Not(HasNote())));
}

// The build is still under way when the compiler shuts down.
TEST(BackgroundBuild, LaunchFallsBackWhenTheBuildOutlastsItsBudget) {
  const auto result = run(with_slow_compiler({{"HELD_TWIN", "1"}}, {"build-timeout=1"}), [](Session& cl) {
    scatter_to(cl, 1);
    await_file("begun-1");
  });
  EXPECT_THAT(result, AllOf(Prints("original\n"), IsClean(),
                            HasNote({{"message", Mentions({"no twin", "1 second that build-timeout allows"})}})));
}

TEST(BackgroundBuild, LongBuildSaysSoOnlyOnATerminal) {
  const Conditions slow = with_slow_compiler({{"HELD_TWIN", "1"}, {"HELD_SECONDS", "6"}});
  const Program program = [](Session& cl) { scatter_to(cl, 1); };
  EXPECT_THAT(run_on_terminal(slow, program), Mentions({"clsan: still building the twins", "300 seconds"}));
  EXPECT_THAT(run(slow, program), AllOf(IsClean(), ::testing::Not(Logs({"still building"}))));
}

Conditions with_twin_that_takes_a_second() {
  return with_slow_compiler({{"HELD_TWIN", "1"}, {"HELD_SECONDS", "1"}}, {"leaks=0"});
}

TEST(BackgroundBuild, ExitFromAnyThreadLetsTheBuildEnd) {
  for (const bool is_on_main_thread : {true, false}) {
    const auto result = run(with_twin_that_takes_a_second(), [=](Session& cl) {
      require(std::atexit([] { show("ended", std::filesystem::exists("ended-1")); }) == 0);
      begin_twin(cl);
      if (is_on_main_thread) std::exit(0);
      std::thread{[] { std::exit(0); }}.join();
    });
    EXPECT_THAT(result, AllOf(Prints("ended=1\n"), IsClean()));
  }
}

TEST(BackgroundBuild, LastReleaseOfTheContextLetsTheBuildEnd) {
  const auto result = run(with_twin_that_takes_a_second(), [](Session& /*unused*/) {
    {
      Session other{"NVIDIA"};
      begin_twin(other);
    }
    show("ended", std::filesystem::exists("ended-1"));
  });
  EXPECT_THAT(result, AllOf(Prints("ended=1\n"), IsClean()));
}

Conditions with_twin_held_before_its_build(Environment environment = {}) {
  environment["HELD_QUERY"] = "1";
  Conditions held = with_slow_compiler(std::move(environment), {"leaks=0"});
  held.mode = Mode::deep;
  return held;
}

TEST(BackgroundBuild, TwinOfAReleasedProgramDoesNotReachTheDriver) {
  const auto result = run(with_twin_held_before_its_build(), [](Session& cl) {
    cl_program program = cl.program(kScatter);
    await_file("asked");
    cl.release(program);
    write_file("go", "");
    ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT);
    show("begun", std::filesystem::exists("begun-1"));
  });
  EXPECT_THAT(result, AllOf(Prints("begun=0\n"), IsClean()));
}

TEST(BackgroundBuild, ExitAbandonsATwinThatALaterLaunchStillGets) {
  const auto result = run(with_twin_held_before_its_build({{"HELD_SECONDS", "3"}}), [](Session& cl) {
    static Session* session = nullptr;
    static cl_kernel kernel = nullptr;
    session = &cl;
    kernel = with(cl.kernel("scatter", kScatter), cl.ints(4), 4);
    await_file("asked");
    require(std::atexit([] {
              show("begun", std::filesystem::exists("begun-1"));
              session->launch(kernel);
              session->finish();
            }) == 0);
    std::exit(0);
  });
  EXPECT_THAT(result, AllOf(Prints("begun=0\ntwin 1\n"), FindsItWithATwin()));
}

TEST(BackgroundBuild, ContextsReferenceCountLeavesOutTheBuild) {
  const auto result = run(with_twin_that_takes_a_second(), [](Session& cl) {
    const auto count = [&] { return ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT); };
    const cl_uint before = count();
    cl_program program = cl.program(kScatter);
    await_file("begun-1");
    cl.release(program);
    show("added", count() - before);
  });
  EXPECT_THAT(result, AllOf(Prints("added=0\n"), IsClean()));
}

TEST(BackgroundBuild, ForkedChildDoesNotWaitForTheParentsBuild) {
  const auto result = run(with_slow_compiler({{"HELD_TWIN", "1"}}), [](Session& cl) {
    begin_twin(cl);
    const pid_t child = fork();
    if (child == 0) {
      ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT);
      std::exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0 && !std::filesystem::exists("ended-1"));
    write_file("go", "");
  });
  EXPECT_THAT(result, IsClean());
}

TEST(BackgroundBuild, LibrarysConstructorCanLaunch) {
  const auto result = run(with_slow_compiler({}), [](Session& cl) {
    static Session* session = nullptr;
    session = &cl;
    // PoCL itself needs the dynamic linker to finish the launch.
    void (*const launch)() = [] { session->launch(with(session->kernel("scatter", kScatter), session->ints(4), 4)); };
    setenv("ON_LOAD", std::to_string(reinterpret_cast<std::uintptr_t>(launch)).c_str(), 1);
    require(dlopen(built("tests/mock/libclsan_plugin.so").c_str(), RTLD_NOW) != nullptr);
    cl.finish();
  });
  EXPECT_THAT(result, FindsItWithATwin());
}

}  // namespace
}  // namespace clsan::testing
