// Calls from an event's callback, and from other threads. A wait of clsan's would make these programs hang.

#include <atomic>
#include <thread>

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

/// Runs `stage` in the callback of a launch, on the driver's thread. `meanwhile` runs once the callback is set.
void in_a_callback(Session& cl, std::function<void()> stage, const std::function<void()>& meanwhile = [] {}) {
  static std::atomic<bool> done;
  cl_event user_event = cl.user_event();
  cl_event first = cl.launch_with_event(with(cl.kernel("fill"), cl.ints(1), 0), {.after = user_event});
  const auto notify = [](cl_event, cl_int, void* data) {
    (*static_cast<std::function<void()>*>(data))();
    done = true;
  };
  must(clSetEventCallback(first, CL_COMPLETE, notify, &stage));
  meanwhile();
  must(clSetUserEventStatus(user_event, CL_COMPLETE));
  must(clFlush(cl.queue));
  while (!done) std::this_thread::yield();
}

constexpr const char* kNumber = "kernel void number(global int* out) { out[get_global_id(0)] = get_global_id(0); }";

Conditions with_one_worker(Mode mode) { return {.mode = mode, .environment = {{"POCL_MAX_PTHREAD_COUNT", "1"}}}; }

Program numbering_in_a_callback(size_t global, cl_command_queue_properties properties = 0) {
  return [=](Session& cl) {
    cl_command_queue queue = cl.new_queue(properties);
    cl_kernel number = cl.kernel("number", kNumber);
    cl_mem out = cl.buffer(64 * sizeof(int));
    in_a_callback(cl, [&] {
      cl.launch(with(number, out), {.global = global, .queue = queue});
      must(clReleaseMemObject(make(clCreateBuffer, cl.context, CL_MEM_READ_WRITE, 4, nullptr)));
    });
    must(clFinish(queue));
    show("last", cl.read(out, 64).back());
  };
}

class Callback : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, Callback, each_device(), device_name);

TEST_P(Callback, FirstLaunchOfAProgramRunsItsTwin) {
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    EXPECT_THAT(run(with_one_worker(mode), numbering_in_a_callback(64)),
                AllOf(IsClean(), RanOnlyTwins(), Prints("last=63\n")));
  }
  EXPECT_THAT(run(with_one_worker(Mode::precise), numbering_in_a_callback(65)),
              HasOnlyError({{"kernel", "number"}, {"work_item", "[64,0,0]"}}));
}

TEST_P(Callback, LaunchIntoAnOutOfOrderQueueGetsShadowMemory) {
  EXPECT_THAT(run(with_one_worker(Mode::deep), numbering_in_a_callback(64, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)),
              AllOf(IsClean(), RanOnlyTwins(), Prints("last=63\n")));
}

TEST_P(Callback, LaunchHasItsRedZonesScanned) {
  EXPECT_THAT(run(with_one_worker(Mode::fast), numbering_in_a_callback(65)),
              HasOnlyError({{"kernel", "number"}, {"offset", 256}}));
}

TEST_P(Callback, KernelMadeAfterItWasSetRunsItsTwin) {
  const Result result = run(with_one_worker(Mode::precise), [](Session& cl) {
    cl_kernel number = nullptr;
    in_a_callback(cl, [&] { cl.launch(number); }, [&] { number = with(cl.kernel("number", kNumber), cl.ints(1)); });
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST_P(Callback, QueueMadeAfterItWasSetRunsTwins) {
  const Result result = run(with_one_worker(Mode::precise), [](Session& cl) {
    cl.release(cl.queue);
    cl.queue = nullptr;
    cl_kernel number = with(cl.kernel("number", kNumber), cl.buffer(sizeof(int)));
    std::atomic<bool> done = false;
    std::function<void()> stage = [&] {
      cl.launch(number);
      done = true;
    };
    cl_event user_event = cl.user_event();
    const auto notify = [](cl_event, cl_int, void* data) { (*static_cast<std::function<void()>*>(data))(); };
    must(clSetEventCallback(user_event, CL_COMPLETE, notify, &stage));
    cl.queue = cl.new_queue();
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    while (!done) std::this_thread::yield();
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

// The callback has the driver's only thread while the main thread makes shadow memory for the same queue and buffer.
TEST_P(Callback, LaunchDoesNotWaitForAnotherThreadsShadowMemory) {
  for (const cl_command_queue_properties properties : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const Result result = run(with_one_worker(Mode::deep), [=](Session& cl) {
      static std::atomic<bool> entered;
      cl_command_queue queue = cl.new_queue(properties);
      cl_mem out = cl.buffer(sizeof(int));
      cl_kernel mine = with(cl.kernel("number", kNumber), out);
      cl_kernel theirs = with(cl.own(make(clCloneKernel, mine), clReleaseKernel), out);
      std::thread other{[&] {
        while (!entered) std::this_thread::yield();
        cl.launch(mine, {.queue = queue});
      }};
      in_a_callback(cl, [&] {
        entered = true;
        std::this_thread::sleep_for(std::chrono::milliseconds{200});
        cl.launch(theirs, {.queue = queue});
      });
      other.join();
      show("status", clFinish(queue));
    });
    EXPECT_THAT(result, AllOf(RanOnlyTwins(), Prints("status=0\n")));
  }
}

// Both run on the driver's thread, as an event's callback does.
TEST(OtherCallback, NativeKernelAndSvmFreeMayLaunch) {
  for (const bool is_native : {true, false}) {
    const Result result = run(with_one_worker(Mode::deep), [=](Session& cl) {
      cl.need(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL);
      static std::function<void()> stage;
      cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
      cl_mem out = cl.buffer(4 * sizeof(int));
      cl_kernel number = with(cl.kernel("number", kNumber), out);
      stage = [&] { cl.launch(number, {.global = 4, .queue = queue}); };
      if (is_native) {
        const auto native = [](void*) { stage(); };
        must(clEnqueueNativeKernel(cl.queue, native, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
      } else {
        void* shared = cl.svm(4);
        const auto leave_alone = [](cl_command_queue, cl_uint, void**, void*) { stage(); };
        must(clEnqueueSVMFree(cl.queue, 1, &shared, leave_alone, nullptr, 0, nullptr, nullptr));
      }
      cl.finish();
      must(clFinish(queue));
      show("last", cl.read(out, 4).back());
    });
    EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Prints("last=3\n")));
  }
}

TEST_P(Callback, ReleaseLeavesAnEarlierFaultForALaterWait) {
  const Result result = run(with_one_worker(Mode::precise), [](Session& cl) {
    cl_mem spare = cl.ints(1);
    cl_mem target = cl.ints(4);
    cl_kernel poke = with(cl.kernel("poke"), target, cl_long{4});
    cl.launch_with_event(poke);
    in_a_callback(cl, [&] { cl.release(spare); });
    cl.finish();
    show("findings", findings_so_far());
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kernel", "poke"}}), Prints("findings=1\n")));
}

TEST(CallbackWithoutATwin, FallsBackAndSaysWhy) {
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl_program program = nullptr;
    cl_mem out = cl.ints(2);
    const auto stage = [&] {
      cl.launch(with(cl.own(make(clCreateKernel, program, "number"), clReleaseKernel), out), {.global = 2});
    };
    in_a_callback(cl, stage, [&] { program = cl.program(kNumber); });
    show("last", cl.read(out, 2).back());
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("last=1\n"),
                            HasNote({{"kernel", "number"}, {"message", Mentions({"callback"})}})));
}

// PoCL's basic device runs a kernel inside its enqueue, and this one runs until the other context has done its work.
TEST(OtherContext, WaitsAndReleasesDoNotWaitForItsEnqueue) {
  const Conditions basic{.device = Device::pocl, .environment = {{"POCL_DEVICES", "basic pthread"}}};
  const Result result = run(basic, [](Session& cl) {
    std::array<cl_device_id, 2> devices{};
    must(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 2, devices.data(), nullptr));
    Session other("Portable Computing Language");
    other.device = devices[1];
    other.context = other.own(make(clCreateContext, nullptr, 1, &other.device, nullptr, nullptr), clReleaseContext);
    other.queue = other.new_queue();
    cl_mem buffer = other.ints(1);
    cl_kernel increment = with(other.kernel("increment"), buffer);
    other.launch(increment);
    other.finish();

    auto* flag = static_cast<volatile int*>(cl.svm(sizeof(int)));
    *flag = 0;
    cl_kernel spin = cl.kernel("spin", "kernel void spin(volatile global int* flag) { *flag = 1; while (*flag) {} }");
    std::jthread enqueuer([&] { cl.launch(with(spin, Svm{const_cast<int*>(flag)})); });
    while (*flag == 0) std::this_thread::yield();

    other.launch(increment);
    other.finish();
    other.unmap(buffer, other.map(buffer, 0, 4));
    other.release(other.ints(1));
    *flag = 0;
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
