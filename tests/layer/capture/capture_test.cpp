// Which launches are captured, and that the program does not notice.

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <cstring>

#include "harness/captures.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<int> ints_in(const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  std::vector<int> values(bytes.size() / sizeof(int));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

/// Launches `increment` so many times, with one work-item too many in one of them, and waits only at the end.
Program overflow_in(int faulty, int launches, size_t count = 2) {
  return [=](Session& cl) {
    cl_kernel kernel = cl.kernel("increment");
    cl_mem values = cl.ints(count);
    for (int number = 1; number <= launches; ++number)
      cl.launch(with(kernel, values), {.global = count + (number == faulty)});
    require(cl.read(values, 1)[0] == launches);
  };
}

class CaptureOn : public OnEachDevice {};

TEST_P(CaptureOn, SavesMemoryAsItWasBeforeTheFaultyLaunch) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Captures captures;
    const std::string folder = captures.path() / "increment-launch20";
    const Result result = run({.mode = mode, .options = {captures.option()}}, overflow_in(20, 30));
    EXPECT_THAT(result,
                AllOf(ExitsWith(kErrorExitCode), HasFinding({{"kind", "oob-write"}, {"capture", folder.c_str()}}),
                      Logs({(mode == Mode::fast ? "clsan replay --mode=fast " : "clsan replay ") + folder + '\n'})));
    EXPECT_THAT(captures.names(), ElementsAre("increment-launch20"));
    EXPECT_THAT(ints_in(folder + "/block0.bin"), ElementsAre(19, 19));
  }
}

TEST_P(CaptureOn, AUserEventHoldsNothingUpAndTheCopyWaitsItsTurn) {
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const Captures captures;
    const Result result = run({.options = {captures.option(), "capture-launches=increment"}}, [=](Session& cl) {
      cl_command_queue queue = cl.new_queue(order);
      cl_mem values = cl.ints(2);
      cl_event gate = cl.user_event();
      cl_event filled =
          cl.launch_with_event(with(cl.kernel("fill"), values, 41), {.global = 2, .queue = queue, .after = gate});
      cl.launch(with(cl.kernel("increment"), values), {.global = 2, .queue = queue, .after = filled});
      must(clSetUserEventStatus(gate, CL_COMPLETE));
      must(clFinish(queue));
      require(cl.read(values, 2)[1] == 42);
    });
    EXPECT_THAT(result, AllOf(IsClean(), HasNote({{"gap", "captured"}})));
    EXPECT_THAT(ints_in(captures.path() / "increment-launch2/block0.bin"), ElementsAre(41, 41));
  }
}

INSTANTIATE_TEST_SUITE_P(, CaptureOn, each_device(), device_name);

TEST(Capture, ALaunchThatNeverRunsLeavesNothing) {
  const Captures captures;
  const Result result = run({.options = {captures.option(), "capture-launches=fill"}}, [](Session& cl) {
    cl_event gate = cl.user_event();
    cl.launch(with(cl.kernel("fill"), cl.ints(2), 1), {.after = gate});
    std::exit(0);
  });
  EXPECT_THAT(result, HasNote({{"gap", "not-captured"}, {"message", HasSubstr("never got its turn")}}));
  EXPECT_THAT(captures.names(), IsEmpty());
}

TEST(Capture, ALaunchThatKillsTheProcessOrTheDeviceIsSaved) {
  for (const Device device : {Device::pocl, Device::nvidia_mock}) {
    const Captures captures;
    const Conditions conditions{.device = device,
                                .mode = Mode::fast,
                                .options = {captures.option()},
                                .environment = {{"MOCK_FAULT_KERNEL", "scatter"}, {"MOCK_FAULT_LAUNCH", "1"}}};
    const Result result = run(conditions, [=](Session& cl) {
      cl.launch(with(cl.kernel("scatter"), cl.ints(4), device == Device::pocl ? 1 : 0, 2, 3.F), {.global = 4});
      clFinish(cl.queue);
    });
    EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"capture", HasSubstr("scatter-launch1")}}));
    EXPECT_THAT(captures.replay("scatter-launch1"),
                device == Device::pocl ? HasOnlyError({{"kind", "oob-write"}}) : IsClean());
  }
}

TEST(Capture, ALaunchThatTheDriverRefusesIsSaved) {
  const Captures captures;
  const Result result = run({.options = {captures.option()}}, [](Session& cl) {
    require(cl.try_launch(with(cl.kernel("fill"), cl.ints(1), 1), {.global = 1, .local = 1 << 20}) != CL_SUCCESS);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "launch-config"}}));
  EXPECT_THAT(captures.replay("fill-launch1"), HasOnlyError({{"kind", "launch-config"}}));
}

TEST(Capture, AFindingThatTheArgumentsShowByThemselvesIsSaved) {
  const Captures captures;
  run({.options = {captures.option()}}, [](Session& cl) {
    cl_kernel tiled = cl.kernel("tiled", "kernel void tiled(local int* tile) { *tile = 1; }");
    require(cl.try_launch(with(tiled, Local{size_t{1} << 30U})) != CL_SUCCESS);
    cl.launch(
        with(cl.kernel("k", "kernel void k(global int* n) { *n = 1; }"), Svm{static_cast<char*>(cl.svm(16)) + 1}));
    cl.finish();
  });
  EXPECT_THAT(captures.replay("tiled-launch1"), HasOnlyError({{"kind", "launch-config"}}));
  EXPECT_THAT(captures.replay("k-launch1"), HasOnlyError({{"kind", "misaligned-access"}}));
}

TEST(Capture, SaysHowToPickALaunchWhoseInputsAreGone) {
  const Captures captures;
  const Result late = run({.options = {captures.option(), "capture-window=4"}}, overflow_in(9, 12));
  EXPECT_THAT(late,
              AllOf(HasOnlyError({{"capture", kAbsent}}), Logs({"already gone", "--capture-launches=increment@9 "})));
  EXPECT_THAT(captures.names(), IsEmpty());

  const Result picked =
      run({.options = {captures.option(), "capture-window=4", "capture-launches=increment@9,incr*@2-3"}},
          overflow_in(9, 12));
  EXPECT_THAT(picked, HasOnlyError({{"capture", HasSubstr("increment-launch9")}}));
  EXPECT_THAT(captures.names(), ElementsAre("increment-launch2", "increment-launch3", "increment-launch9"));
}

TEST(Capture, AWiderWindowFindsTheFaultyOneAmongLaunchesThatAreAllAlike) {
  const Captures captures;
  const Program program = [](Session& cl) {
    cl_kernel kernel = with(cl.kernel("k", "kernel void k(global int* n) { if (++*n == 280) n[*n] = 0; }"), cl.ints(1));
    for (int launch = 0; launch < 300; ++launch) cl.launch(kernel);
    cl.finish();
  };
  EXPECT_THAT(run({.options = {captures.option()}}, program),
              Logs({"--capture-launches=k@257-300 ", "--capture-window=300 "}));
  run({.options = {captures.option(), "capture-window=300"}}, program);
  EXPECT_THAT(captures.names(), ElementsAre("k-launch280"));
}

TEST(Capture, AFailedUserEventFailsTheLaunchAsWithoutCapture) {
  const Captures captures;
  const Program program = [](Session& cl) {
    cl_event gate = cl.user_event();
    cl_event done = cl.launch_with_event(with(cl.kernel("fill"), cl.ints(2), 1), {.after = gate});
    must(clSetUserEventStatus(gate, -1));
    show("wait", clWaitForEvents(1, &done));
  };
  const Result without = run(program);
  EXPECT_THAT(run({.options = {captures.option()}}, program), AllOf(ExitsWith(without.status), Prints(without.out)));
}

TEST(Capture, SaysWhenNoLaunchWasPicked) {
  const Captures captures;
  EXPECT_THAT(run({.options = {captures.option(), "capture-launches=increment@3"}}, overflow_in(0, 2)),
              AllOf(IsClean(), HasNote({{"gap", "none-picked"}})));
}

TEST(Capture, ALaunchOverTheLimitIsLeftOut) {
  const Captures captures;
  EXPECT_THAT(run({.options = {captures.option(), "capture-limit=3K"}}, overflow_in(1, 1, 1000)),
              AllOf(HasOnlyError({{"capture", kAbsent}}), HasNote({{"gap", "capture-limit"}}),
                    Logs({"not captured: its inputs would exceed --capture-limit=3K"})));
  EXPECT_THAT(captures.names(), IsEmpty());
}

TEST(Capture, FindingsAreCollectedBeforeACopyMakesRoomForTheNext) {
  const Captures captures;
  EXPECT_THAT(run({.options = {captures.option(), "capture-limit=6K"}}, overflow_in(3, 8, 1000)),
              HasOnlyError({{"capture", HasSubstr("increment-launch3")}}));
}

TEST(Capture, TheLimitAlsoBoundsWhatIsSaved) {
  const Captures captures;
  EXPECT_THAT(run({.options = {captures.option(), "capture-limit=12K", "capture-launches=*"}}, overflow_in(0, 5, 1000)),
              AllOf(IsClean(), HasNote({{"gap", "capture-limit"}})));
  EXPECT_THAT(captures.names(), ElementsAre("increment-launch1", "increment-launch2"));
}

TEST(Capture, AFullDiskLeavesNoFolderAndTheProgramGoesOn) {
  const Captures captures;
  const Result result = run({.options = {captures.option()}}, [](Session& cl) {
    const rlimit limit{8 << 20, 8 << 20};
    require(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    overflow_in(1, 1, 3 << 20)(cl);
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"capture", kAbsent}}),
                            HasNote({{"gap", "not-captured"}, {"message", HasSubstr("File too large")}})));
  EXPECT_THAT(captures.names(), IsEmpty());
}

TEST(Capture, AKillLeavesNoFolderThatLooksWhole) {
  const Captures captures;
  run({.options = {captures.option(), "capture-launches=fill"}}, [](Session& cl) {
    cl.launch(with(cl.kernel("fill"), cl.ints(2), 1), {.after = cl.user_event()});
    std::raise(SIGKILL);
  });
  EXPECT_THAT(captures.names(), ElementsAre("fill-launch1.partial"));
  EXPECT_THAT(captures.replay("fill-launch1.partial"), AllOf(ExitsWith(2), Logs({"never finished"})));
}

TEST(Capture, ASecondRunKeepsTheFirstOnesCaptures) {
  const Captures captures;
  run({.options = {captures.option()}}, overflow_in(1, 1));
  run({.options = {captures.option()}}, overflow_in(1, 1));
  EXPECT_THAT(captures.names(), ElementsAre("increment-launch1", "increment-launch1-2"));
}

TEST(Capture, ThePrintedCommandWorksWhateverTheFolderIsCalled) {
  const Captures captures;
  for (const std::string name : {"it's $(a) b", "line\nbreak\\'"}) {
    const Result result = run({.options = {captures.option() + '/' + name}}, overflow_in(1, 1));
    const size_t start = result.err.find("clsan replay ");
    const std::string command =
        start == std::string::npos ? "" : result.err.substr(start, result.err.find('\n', start) - start);
    EXPECT_THAT(
        run_executable({.wrapping = Wrapping::bare}, {"bash", "-c", built("bin/") + command + " --json=log.jsonl"}),
        HasOnlyError({{"kind", "oob-write"}}));
  }
}

TEST(Capture, SaysWhyAKernelFromAnUnknownBinaryIsNotCaptured) {
  const Captures captures;
  const Result result = run({.options = {captures.option(), "capture-launches=*", "cache-size=0"}}, [](Session& cl) {
    cl_program built = cl.program();
    std::vector<unsigned char> binary(ask<size_t>(clGetProgramInfo, built, CL_PROGRAM_BINARY_SIZES));
    const unsigned char* bytes = binary.data();
    const size_t size = binary.size();
    must(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
    cl_program loaded =
        cl.own(make(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &bytes, nullptr), clReleaseProgram);
    must(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr));
    cl.launch(with(cl.own(make(clCreateKernel, loaded, "fill"), clReleaseKernel), cl.ints(1), 1));
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(IsClean(), HasNote({{"gap", "not-captured"}, {"message", HasSubstr("came as a binary")}}),
                            Not(HasNote({{"gap", "captured"}}))));
}

}  // namespace
}  // namespace clsan::testing
