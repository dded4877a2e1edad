// Command buffers, in whichever version the driver has.

#include <clsan.h>

#include <string_view>

#include "harness/extensions.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

class CommandBuffer : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, CommandBuffer, ::testing::Values(Device::any, Device::nvidia_mock), device_name);

constexpr size_t kCount = 16;
constexpr size_t kBytes = kCount * sizeof(int);
constexpr size_t kZero = 0;
constexpr cl_ulong kSimultaneousUse = 1;
constexpr cl_ulong kMutable = 2;

/// The headers' own types change from one version to the next, so it has none of them.
class Commands {
 public:
  explicit Commands(const Session& cl, cl_ulong flags = 0, cl_command_queue queue = nullptr) : cl_(cl) {
    const std::array<cl_ulong, 3> properties{0x1293, flags, 0};
    cl_int status = CL_INVALID_VALUE;
    handle = call<void*>(cl, "clCreateCommandBufferKHR", 1, queue ? &queue : &cl.queue,
                         flags ? properties.data() : nullptr, &status);
    if (status != CL_SUCCESS) std::exit(kUnsupported);
  }
  Commands(const Commands&) = delete;
  ~Commands() { must(call(cl_, "clReleaseCommandBufferKHR", handle)); }

  /// Makes the next command wait for the last one.
  void then() { waits_ = 1; }

  template <typename... Arguments>
  cl_int record(const char* function, Arguments... arguments) {
    return takes_properties() ? add(function, nullptr, nullptr, arguments...) : add(function, nullptr, arguments...);
  }
  void fill(cl_mem buffer, int value, size_t size) {
    must(record("clCommandFillBufferKHR", buffer, &value, sizeof value, kZero, size));
  }
  void launch(cl_kernel kernel, size_t global, void** command = nullptr) {
    must(add("clCommandNDRangeKernelKHR", command, nullptr, kernel, 1, nullptr, &global, nullptr));
  }
  void finalize() const { must(call(cl_, "clFinalizeCommandBufferKHR", handle)); }
  cl_int replay(cl_event after = nullptr, cl_event* event = nullptr) const {
    return call(cl_, "clEnqueueCommandBufferKHR", 0, nullptr, handle, after ? 1 : 0, after ? &after : nullptr, event);
  }

  void* handle;

 private:
  template <typename... Arguments>
  cl_int add(const char* function, void** command, Arguments... arguments) {
    const cl_uint before = last_;
    const cl_uint waits = std::exchange(waits_, 0);
    return call(cl_, function, handle, nullptr, arguments..., waits, waits ? &before : nullptr, &last_, command);
  }

  [[nodiscard]] bool takes_properties() const {
    std::array<cl_name_version, 128> all{};
    must(clGetDeviceInfo(cl_.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all.data(), nullptr));
    return std::ranges::any_of(all, [](const cl_name_version& each) {
      return std::string_view{each.name} == "cl_khr_command_buffer" && each.version >= CL_MAKE_VERSION(0, 9, 5);
    });
  }

  const Session& cl_;
  cl_uint last_ = 0;
  cl_uint waits_ = 0;
};

TEST_P(CommandBuffer, ReplaysTheArgumentsOfTheRecordingInTwins) {
  const Program program = [](Session& cl) {
    cl_mem first = cl.buffer(kBytes);
    cl_mem second = cl.buffer(kBytes);
    cl_kernel increment = cl.kernel("increment");
    Commands commands{cl};
    commands.fill(first, 5, kBytes);
    commands.launch(with(increment, first), kCount);
    must(commands.record("clCommandBarrierWithWaitListKHR"));
    must(commands.record("clCommandCopyBufferKHR", first, second, kZero, kZero, kBytes));
    commands.launch(with(increment, second), kCount);
    commands.finalize();
    with(increment, cl.ints(1));
    for (int time = 0; time < 2; ++time) {
      must(commands.replay());
      require(cl.read(first, kCount).back() == 6 && cl.read(second, kCount).back() == 7);
    }
  };
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    EXPECT_THAT(run({.mode = mode, .options = {"strict=1"}}, program),
                AllOf(IsClean(), Not(HasNote()), HasSummary({{"launches", 4}, {"launches_instrumented", 4}})));
  }
}

TEST_P(CommandBuffer, FindingNamesTheRecordingAndTheReplay) {
  constexpr int kLine = __LINE__;
  const Program program = [](Session& cl) {
    Commands commands{cl};
    commands.launch(with(cl.kernel("fill"), cl.ints(kCount), 0), kCount + 1);
    commands.finalize();
    must(commands.replay());
    cl.finish();
  };
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    EXPECT_THAT(run({.mode = mode}, program),
                HasOnlyError({{"kind", "oob-write"},
                              {"kernel", "fill"},
                              {"stacks", Mentions({"recorded at", ":" + std::to_string(kLine + 3), "kernel replayed at",
                                                   ":" + std::to_string(kLine + 5)})}}));
  }
}

TEST_P(CommandBuffer, ReplayAfterTheWarmUpStillHasBothPlaces) {
  const Result result = run([](Session& cl) {
    cl_mem index = cl.ints(1);
    Commands commands{cl};
    commands.launch(with(cl.kernel("put", "kernel void put(global int* index, global int* out) { out[*index] = 1; }"),
                         index, cl.ints(1)),
                    1);
    commands.finalize();
    for (int time = 0; time < 300; ++time) {
      must(commands.replay());
      cl.finish();
    }
    cl.launch(with(cl.kernel("increment"), index), {.global = 1});
    must(commands.replay());
    cl.finish();
  });
  EXPECT_THAT(result,
              HasOnlyError({{"kind", "oob-write"}, {"stacks", Mentions({"recorded at", "kernel replayed at"})}}));
}

TEST_P(CommandBuffer, FindingBelongsToTheScopeOfEachReplay) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      clsan_begin_scope("recording");
      Commands commands{cl};
      commands.launch(with(cl.kernel("poke"), cl.ints(4), cl_long{4}), 1);
      commands.finalize();
      require(clsan_end_scope());
      for (const char* scope : {"first", "second"}) {
        clsan_begin_scope(scope);
        must(commands.replay());
        require(clsan_end_scope());
      }
    });
    EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"scope", "first"}}), HasFinding({{"scope", "second"}})));
  }
}

TEST_P(CommandBuffer, ReplaysOnAnotherQueue) {
  const Result result = run([](Session& cl) {
    cl_mem value = cl.ints(1);
    cl_command_queue other = cl.new_queue();
    Commands commands{cl};
    commands.launch(with(cl.kernel("increment"), value), 1);
    commands.finalize();
    must(call(cl, "clEnqueueCommandBufferKHR", 1, &other, commands.handle, 0, nullptr, nullptr));
    must(clFinish(other));
    show("value", cl.read(value, 1)[0]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("value=1\n"), HasSummary({{"launches_instrumented", 1}})));
}

// The mock records with PoCL's own functions, which need the rebasing that no NVIDIA device gets.
TEST(RecordedCopy, RectangleIsCopiedBetweenPaddedBuffersButNotPastThem) {
  const Result result = run([](Session& cl) {
    cl_mem from = cl.ints(kCount);
    cl_mem to = cl.ints(kCount);
    const std::array<size_t, 3> origin{};
    const auto copy_rows = [&](Commands& commands, size_t rows) {
      const std::array<size_t, 3> region{kBytes / 4, rows, 1};
      return commands.record("clCommandCopyBufferRectKHR", from, to, origin.data(), origin.data(), region.data(), kZero,
                             kZero, kZero, kZero);
    };
    Commands commands{cl};
    commands.fill(from, 9, kBytes);
    show("too_many", copy_rows(commands, 5));
    must(copy_rows(commands, 4));
    commands.finalize();
    must(commands.replay());
    require(cl.read(to, kCount) == std::vector<int>(kCount, 9));
  });
  EXPECT_THAT(result,
              AllOf(Prints("too_many=-30\n"), HasOnlyError({{"kind", "transfer-bounds"},
                                                            {"message", Mentions({"clCommandCopyBufferRectKHR"})}})));
}

TEST(RecordedCopy, PixelsGoThroughImagesAndBack) {
  const Result result = run([](Session& cl) {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 2, 2};
    const auto image = [&] { return cl.image(format, description); };
    cl_mem first = image();
    cl_mem second = image();
    cl_mem buffer = cl.ints(kCount);
    const std::array<size_t, 3> origin{};
    const std::array<size_t, 3> all{2, 2, 1};
    const std::array<size_t, 3> one{1, 1, 1};
    const std::array<int, 4> colour{1, 2, 3, 4};
    Commands commands{cl};
    commands.fill(buffer, 9, kBytes);
    must(commands.record("clCommandCopyBufferToImageKHR", buffer, first, kZero, origin.data(), all.data()));
    must(commands.record("clCommandFillImageKHR", first, colour.data(), origin.data(), one.data()));
    must(commands.record("clCommandCopyImageKHR", first, second, origin.data(), origin.data(), all.data()));
    must(commands.record("clCommandCopyImageToBufferKHR", second, buffer, origin.data(), all.data(), kZero));
    commands.finalize();
    must(commands.replay());
    const std::vector<int> values = cl.read(buffer, kCount);
    require(values[3] == 4 && values[4] == 9);
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(CommandBuffer, RecordedFillLeavesTheRestUnwritten) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_mem values = cl.buffer(kBytes);
    Commands commands{cl};
    commands.fill(values, 0, kBytes - sizeof(int));
    commands.finalize();
    must(commands.replay());
    cl.launch(with(cl.kernel("increment"), values), {.global = kCount});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "uninit-read"}, {"offset", 60}, {"count", 1}}));
}

TEST_P(CommandBuffer, KeepsWhatItUsesButNotSvm) {
  const Result result = run([](Session& cl) {
    cl_command_queue queue = cl.new_queue();
    cl_mem input = cl.ints(kCount);
    cl_mem output = cl.ints(kCount);
    cl_kernel copy = with(cl.kernel("copy"), input, output);
    void* svm = cl.svm(kBytes);
    Commands kept{cl, 0, queue};
    kept.fill(input, 3, kBytes);
    kept.launch(copy, kCount);
    kept.finalize();
    for (const void* handle : std::array<void*, 3>{queue, input, copy}) cl.release(handle);
    cl_event done = nullptr;
    must(kept.replay(nullptr, &done));
    must(clFinish(ask<cl_command_queue>(clGetEventInfo, cl.own(done, clReleaseEvent), CL_EVENT_COMMAND_QUEUE)));
    constexpr cl_command_type kReplay = 0x12A8;
    require(ask<cl_command_type>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE) == kReplay);
    show("last", cl.read(output, kCount).back());

    Commands stale{cl};
    stale.launch(with(cl.kernel("fill"), Svm{svm}, 0), kCount);
    stale.finalize();
    cl.release(svm);
    require(stale.replay() != CL_SUCCESS);
  });
  EXPECT_THAT(
      result,
      AllOf(Prints("last=3\n"),
            HasOnlyError({{"kind", "use-after-release"}, {"kernel", "fill"}, {"stacks", Mentions({"recorded at"})}})));
}

TEST_P(CommandBuffer, ReplayIsOrderedAgainstAnotherQueueOnlyByItsEvent) {
  const auto program = [](bool waits) {
    return [=](Session& cl) {
      cl_mem values = cl.ints(kCount);
      cl_command_queue other = cl.new_queue();
      Commands commands{cl};
      commands.fill(values, 1, kBytes);
      commands.finalize();
      cl_event done = nullptr;
      must(commands.replay(nullptr, &done));
      must(clFlush(cl.queue));
      cl.own(done, clReleaseEvent);
      cl.launch(with(cl.kernel("increment"), values), {.queue = other, .after = waits ? done : nullptr});
      must(clFinish(other));
      cl.finish();
    };
  };
  EXPECT_THAT(run(program(true)), IsClean());
  EXPECT_THAT(
      run(program(false)),
      AllOf(HasFindings(1), HasFinding({{"kind", "missing-dependency"}, {"stacks", Mentions({"recorded at"})}})));
}

TEST_P(CommandBuffer, SyncPointsOrderAnOutOfOrderRecording) {
  const auto program = [](bool waits) {
    return [=](Session& cl) {
      cl_mem values = cl.ints(kCount);
      cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
      Commands commands{cl, 0, queue};
      commands.fill(values, 1, kBytes);
      if (waits) commands.then();
      commands.launch(with(cl.kernel("increment"), values), kCount);
      must(commands.record("clCommandBarrierWithWaitListKHR"));
      commands.launch(with(cl.kernel("increment"), values), kCount);
      commands.finalize();
      cl_event done = nullptr;
      must(commands.replay(nullptr, &done));
      must(clWaitForEvents(1, &done));
      must(clReleaseEvent(done));
      require(!waits || cl.read(values, kCount).back() == 3);
    };
  };
  EXPECT_THAT(run(program(true)), IsClean());
  EXPECT_THAT(run(program(false)), AllOf(HasFindings(1), HasFinding({{"kind", "missing-dependency"}})));
}

TEST_P(CommandBuffer, StatesAndErrorsAreThoseOfABareRun) {
  for (const cl_ulong flags : {cl_ulong{0}, kSimultaneousUse}) {
    const Program program = [=](Session& cl) {
      cl_command_queue queue = cl.new_queue(CL_QUEUE_PROFILING_ENABLE);
      cl_mem value = cl.ints(1);
      Commands commands{cl, flags, queue};
      const auto info = look_up<cl_int(void*, cl_uint, size_t, void*, size_t*)>(cl, "clGetCommandBufferInfoKHR");
      const auto show_state = [&] { show("state", ask<cl_uint>(info, commands.handle, 0x1297)); };
      commands.launch(with(cl.kernel("increment"), value), 1);
      show("unfinalized", commands.replay());
      commands.finalize();
      cl_event gate = cl.user_event();
      cl_event done = nullptr;
      must(commands.replay(gate, &done));
      show_state();
      show("again", commands.replay());
      must(clSetUserEventStatus(gate, CL_COMPLETE));
      must(clFinish(queue));
      cl.own(done, clReleaseEvent);
      require(ask<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_START) <=
              ask<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END));
      show("value", cl.read(value, 1)[0]);
    };
    const Result bare = run({.wrapping = Wrapping::bare}, program);
    EXPECT_THAT(run(program), AllOf(IsClean(), Prints(bare.out)));
  }
}

struct UpdatedArgument {
  cl_uint index;
  size_t size;
  const void* value;
};

/// cl_mutable_dispatch_config_khr.
struct Update {
  void* command = nullptr;
  cl_uint argument_count = 0;
  std::array<cl_uint, 3> other_counts{};
  const UpdatedArgument* arguments = nullptr;
  std::array<const void*, 3> other_lists{};
  const size_t* global = nullptr;
  const size_t* local = nullptr;
};

/// Replays a fill of `kCount` ints, which is correct, and again after the update.
void replay_around(Session& cl, Update update, const std::function<void()>& after_update = [] {}) {
  look_up<void()>(cl, "clUpdateMutableCommandsKHR");
  Commands commands{cl, kMutable};
  commands.launch(with(cl.kernel("fill"), cl.ints(kCount), 0), kCount, &update.command);
  commands.finalize();
  must(commands.replay());
  cl.finish();
  const cl_uint type = 0;
  const Update* const updates = &update;
  must(call(cl, "clUpdateMutableCommandsKHR", commands.handle, 1, &type, &updates));
  after_update();
  must(commands.replay());
  cl.finish();
}

TEST(MutableDispatch, LaunchIsCheckedWithItsNewSize) {
  const Result result = run([](Session& cl) {
    const size_t more = 3 * kCount;
    replay_around(cl, {.global = &more});
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"launch", 2}, {"count", 32}}));
}

TEST(MutableDispatch, LaunchIsCheckedWithItsNewBufferAndKeepsIt) {
  const Result result = run([](Session& cl) {
    constexpr cl_device_info kUpdatableFields = 0x12B0;
    constexpr cl_bitfield kArguments = 8;
    look_up<void()>(cl, "clUpdateMutableCommandsKHR");
    cl.need(kUpdatableFields, kArguments);
    cl_mem shorter = cl.ints(kCount - 1);
    const UpdatedArgument argument{0, sizeof(cl_mem), &shorter};
    replay_around(cl, {.argument_count = 1, .arguments = &argument}, [&] { cl.release(shorter); });
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"launch", 2}, {"buffer_size", 60}}));
}

Program incrementing_once(const char* setter) {
  return [=](Session& cl) {
    cl_mem value = cl.ints(1);
    cl_kernel increment = cl.kernel("increment");
    must(setter ? call(cl, setter, increment, 0, sizeof(cl_mem), &value) : set_argument(increment, 0, value));
    Commands commands{cl};
    commands.launch(increment, 1);
    commands.finalize();
    must(commands.replay());
    show("value", cl.read(value, 1)[0]);
  };
}

TEST(UncheckedCommandBuffer, OfAnUnknownVersionRunsUntouchedAndFailsStrict) {
  const Result result = run(
      {.device = Device::nvidia_mock, .options = {"strict=1"}, .environment = {{"MOCK_LATER_COMMAND_BUFFERS", "1"}}},
      incrementing_once(nullptr));
  EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), HasFindings(0), Prints("value=1\n"),
                            HasNote({{"gap", "uncounted-command-buffer"}})));
}

TEST(UncheckedCommandBuffer, WithAnUnseenArgumentRunsInTheDriverAndFailsStrict) {
  const Result result =
      run({.device = Device::nvidia_mock, .options = {"strict=1"}}, incrementing_once("clSetKernelArgMOCK"));
  EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), HasFindings(0), Prints("value=1\n"),
                            HasNote({{"gap", "command-buffer"}})));
}

}  // namespace
}  // namespace clsan::testing
