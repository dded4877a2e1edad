#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

// Each program is correct and prints what it can observe. The bare driver is the oracle.
class Transparency : public OnEachDevice {
 protected:
  static void expect_no_difference(const Program& program) {
    const Result bare = run({.wrapping = Wrapping::bare}, program);
    EXPECT_THAT(bare, AllOf(ExitsWith(0), ::testing::Not(Prints(""))));
    const auto expect_the_same = [&](const Conditions& conditions) {
      const Result wrapped = run(conditions, program);
      EXPECT_THAT(wrapped, IsClean());
      EXPECT_EQ(wrapped.out, bare.out) << wrapped.err;
    };
    expect_the_same({.mode = Mode::fast});
    // Under strict, a launch without a twin fails the run.
    for (const Mode mode : {Mode::precise, Mode::deep}) expect_the_same({.mode = mode, .options = {"strict=1"}});
  }
};
INSTANTIATE_TEST_SUITE_P(, Transparency, each_device(), device_name);

void show_memory(cl_mem memory, cl_mem parent, const void* host_ptr) {
  show("type", ask<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE));
  show("flags", ask<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS));
  show("size", ask<size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE));
  show("offset", ask<size_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET));
  show("maps", ask<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT));
  show("parent", ask<cl_mem>(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT) == parent);
  show("host pointer", ask<void*>(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR) == host_ptr);
}

void wait_until(const std::atomic<int>& counter, int value) {
  while (counter < value) std::this_thread::yield();
}

TEST_P(Transparency, BufferQueries) {
  expect_no_difference([](Session& cl) {
    alignas(4096) static char memory[8192];
    show_memory(cl.buffer(13, 0), nullptr, nullptr);
    show_memory(cl.buffer(13, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, memory), nullptr, nullptr);
    show_memory(cl.buffer(13, CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR | CL_MEM_HOST_READ_ONLY), nullptr, nullptr);
    cl_mem parent = cl.buffer(sizeof memory, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory);
    show_memory(parent, nullptr, memory);
    show_memory(cl.sub_buffer(parent, 4096, 100), parent, memory + 4096);
  });
}

TEST_P(Transparency, CodesOfCallsThatTheDriverRefuses) {
  expect_no_difference([](Session& cl) {
    const auto show_creation = [](const char* label, auto create, auto... arguments) {
      cl_int status = CL_SUCCESS;
      if (cl_mem made = create(arguments..., &status)) must(clReleaseMemObject(made));
      show(label, status);
    };
    int word = 0;
    show_creation("empty", clCreateBuffer, cl.context, 0, 0, nullptr);
    show_creation("huge", clCreateBuffer, cl.context, 0, SIZE_MAX - 100, nullptr);
    show_creation("no host pointer", clCreateBuffer, cl.context, CL_MEM_COPY_HOST_PTR, 4, nullptr);
    show_creation("stray host pointer", clCreateBuffer, cl.context, 0, 4, &word);
    show_creation("two accesses", clCreateBuffer, cl.context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr);

    cl_mem parent = cl.buffer(8192, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
    const cl_buffer_region start{0, 4};
    const cl_buffer_region misaligned{1, 4};
    constexpr cl_buffer_create_type kRegion = CL_BUFFER_CREATE_TYPE_REGION;
    show_creation("misaligned", clCreateSubBuffer, parent, 0, kRegion, &misaligned);
    show_creation("wider access", clCreateSubBuffer, parent, CL_MEM_READ_WRITE, kRegion, &start);
    show_creation("nested", clCreateSubBuffer, cl.sub_buffer(parent, 0, 4096), 0, kRegion, &start);
    show("hidden", clEnqueueReadBuffer(cl.queue, parent, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr));
    show("short answer", clGetMemObjectInfo(parent, CL_MEM_SIZE, 1, &word, nullptr));
  });
}

TEST_P(Transparency, ReferenceCounts) {
  expect_no_difference([](Session& cl) {
    cl_mem buffer = cl.buffer(4096);
    cl_program program = cl.program();
    cl_kernel kernel = cl.own(make(clCreateKernel, program, "fill"), clReleaseKernel);
    const auto show_counts = [&] {
      show("buffer", ask<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT));
      show("kernel", ask<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT));
      show("program", ask<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT));
      show("queue", ask<cl_uint>(clGetCommandQueueInfo, cl.queue, CL_QUEUE_REFERENCE_COUNT));
    };
    show_counts();
    must(clRetainMemObject(buffer));
    must(clRetainKernel(kernel));
    must(clRetainCommandQueue(cl.queue));
    show_counts();
    must(clReleaseMemObject(buffer));
    must(clReleaseKernel(kernel));
    must(clReleaseCommandQueue(cl.queue));
    show_counts();
  });
}

TEST_P(Transparency, ReferenceCountOfAFreshContext) {
  expect_no_difference([](Session& cl) {
    cl_context context = cl.own(make(clCreateContext, nullptr, 1, &cl.device, nullptr, nullptr), clReleaseContext);
    show("context", ask<cl_uint>(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT));
  });
}

TEST_P(Transparency, ProgramsMemoryIsSharedAsFarAsTheDriverSharesIt) {
  expect_no_difference([](Session& cl) {
    alignas(4096) static int cells[1024];
    cl_command_queue timed = cl.new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl.release(cl.queue);
    cl_kernel twice = with(cl.kernel("twice", "kernel void twice(global int* p) { p[1] = 2 * p[0]; }"),
                           cl.buffer(sizeof cells, CL_MEM_USE_HOST_PTR, cells));
    for (cells[0] = 1; cells[0] < 4; ++cells[0]) {
      cl_event done = cl.launch_with_event(twice, {.queue = timed});
      must(clWaitForEvents(1, &done));
      show("result", cells[1]);
      show("type", ask<cl_command_type>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE));
      show("timed", ask<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END) > 0);
    }
  });
}

TEST_P(Transparency, KernelWithNoParametersBuildsAndRuns) {
  expect_no_difference([](Session& cl) {
    show("launch", cl.try_launch(cl.kernel("idle", "kernel void idle(void) {}")));
    cl.finish();
  });
}

TEST_P(Transparency, RectangularCopyMovesTheRightBytes) {
  if (GetParam() != Device::any) skip("The mock cannot copy rectangles of sub-buffers.");
  expect_no_difference([](Session& cl) {
    std::vector<int> numbers(64);
    for (int i = 0; i < 64; ++i) numbers[i] = i;
    cl_mem from = cl.buffer(64 * sizeof(int), CL_MEM_COPY_HOST_PTR, numbers.data());
    cl_mem to = cl.ints(64);
    const size_t from_origin[] = {8, 1, 0};
    const size_t to_origin[] = {4, 2, 0};
    const size_t region[] = {12, 3, 1};
    must(
        clEnqueueCopyBufferRect(cl.queue, from, to, from_origin, to_origin, region, 32, 0, 16, 0, 0, nullptr, nullptr));
    for (const int number : cl.read(to, 64)) show("number", number);
  });
}

TEST_P(Transparency, BuildOptionsAndRebuilding) {
  if (GetParam() == Device::generic_mock) skip("Argument information is hidden only on drivers that clsan knows.");
  expect_no_difference([](Session& cl) {
    cl_program program = cl.program("kernel void set(global int* out) { *out = VALUE; }", "-DVALUE=1");
    cl_mem buffer = cl.ints(1);
    for (const char* options : {"-DVALUE=2", "-DVALUE=3"}) {
      show("build", clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
      std::puts(ask<std::array<char, 256>>(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_OPTIONS).data());
      cl_kernel kernel = with(make(clCreateKernel, program, "set"), buffer);
      show("name", clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr));
      cl.launch(kernel);
      show("value", cl.read(buffer, 1)[0]);
      must(clReleaseKernel(kernel));
      // The driver lets go of a finished launch's kernel a moment after the wait.
      while (ask<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT) > 1) std::this_thread::yield();
    }
  });
}

TEST_P(Transparency, EventOfALaunch) {
  expect_no_difference([](Session& cl) {
    cl_command_queue queue = cl.new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event event = cl.launch_with_event(with(cl.kernel("increment"), cl.ints(1)), {.queue = queue});
    must(clWaitForEvents(1, &event));
    show("command", ask<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE));
    show("status", ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS));
    show("queue", ask<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE) == queue);
    show("timed", ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) > 0);
    show("properties", ask<cl_command_queue_properties>(clGetCommandQueueInfo, cl.queue, CL_QUEUE_PROPERTIES));
  });
}

TEST_P(Transparency, MapOfTheProgramsMemoryGivesItsOwnPointerAndTheKernelsResults) {
  expect_no_difference([](Session& cl) {
    alignas(4096) static int memory[100] = {10, 20};
    cl_mem buffer = cl.buffer(sizeof memory, CL_MEM_USE_HOST_PTR, memory);
    cl_kernel increment = with(cl.kernel("increment"), buffer);
    cl.launch(increment, {.global = 100});
    char* mapped = cl.map(buffer, sizeof(int), sizeof(int));
    show("own pointer", mapped == reinterpret_cast<char*>(&memory[1]));
    show("mapped", memory[1]);
    memory[1] = 50;
    cl.unmap(buffer, mapped);
    cl.launch(increment, {.global = 100});
    for (const int value : cl.read(buffer, 3)) show("read", value);
  });
}

TEST_P(Transparency, ReleasedObjectsThatAChildHoldsCanBeReachedThroughIt) {
  expect_no_difference([](Session& cl) {
    cl_mem parent = cl.buffer(8192);
    cl_mem child = cl.sub_buffer(parent, 0, 4);
    cl.release(parent);
    cl_mem held_parent = ask<cl_mem>(clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT);
    show("size", ask<size_t>(clGetMemObjectInfo, held_parent, CL_MEM_SIZE));

    cl_program program = cl.program();
    cl_kernel kernel = cl.own(make(clCreateKernel, program, "fill"), clReleaseKernel);
    cl.release(program);
    cl_program held_program = ask<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    show("kernels", ask<size_t>(clGetProgramInfo, held_program, CL_PROGRAM_NUM_KERNELS));

    cl.release(cl.context);
    cl_context held_context = ask<cl_context>(clGetCommandQueueInfo, cl.queue, CL_QUEUE_CONTEXT);
    must(clRetainContext(held_context));
    cl.own(held_context, clReleaseContext);
    cl_mem late = cl.ints(1);
    cl.launch(with(kernel, late, 4));
    show("value", cl.read(late, 1)[0]);
  });
}

TEST_P(Transparency, CallbackMayQueryAnEventThatTheProgramReleased) {
  expect_no_difference([](Session& cl) {
    static std::atomic<int> calls = 0;
    cl_event user_event = cl.user_event();
    cl_event event = cl.launch_with_event(with(cl.kernel("increment"), cl.ints(1)), {.after = user_event});
    const auto callback = [](cl_event own, cl_int, void*) {
      // Intel's driver refuses the query, with or without clsan.
      cl_command_type command = 0;
      show("status", clGetEventInfo(own, CL_EVENT_COMMAND_TYPE, sizeof command, &command, nullptr));
      show("command", command);
      ++calls;
    };
    must(clSetEventCallback(event, CL_COMPLETE, callback, nullptr));
    cl.release(event);
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    cl.finish();
    wait_until(calls, 1);
  });
}

TEST_P(Transparency, DestructorCallbacksOfAUsedBufferAndContextRun) {
  expect_no_difference([](Session& cl) {
    static std::atomic<int> calls = 0;
    cl_mem buffer = cl.ints(1);
    const auto on_buffer = [](cl_mem destroyed, void* expected) {
      show("same buffer", destroyed == expected);
      ++calls;
    };
    must(clSetMemObjectDestructorCallback(buffer, on_buffer, buffer));
    must(clSetContextDestructorCallback(cl.context, [](cl_context, void*) { ++calls; }, nullptr));

    cl_program program = cl.program();
    cl_kernel kernel = with(make(clCreateKernel, program, "increment"), buffer);
    cl.launch(kernel);
    cl.finish();
    must(clReleaseKernel(kernel));
    cl.release(buffer);
    wait_until(calls, 1);
    for (const void* handle : std::array<const void*, 3>{program, cl.queue, cl.context}) cl.release(handle);
    wait_until(calls, 2);
  });
}

TEST_P(Transparency, ImageMadeFromABufferSharesItsBytes) {
  if (GetParam() != Device::any) skip("The mock cannot make an image from a sub-buffer.");
  expect_no_difference([](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    cl_mem buffer = cl.ints(256);
    cl.launch(with(cl.kernel("fill"), buffer, 9), {.global = 256});
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 64};
    description.buffer = buffer;
    cl_mem image = cl.image(format, description, CL_MEM_READ_ONLY);
    cl_kernel ends = cl.kernel("ends", R"(
      kernel void ends(read_only image1d_buffer_t line, global int* out) {
        out[0] = read_imagei(line, 0).x;
        out[1] = read_imagei(line, 63).w;
      })");
    cl_mem out = cl.ints(2);
    cl.launch(with(ends, image, out));
    for (const int value : cl.read(out, 2)) show("pixel", value);
    show("buffer", ask<cl_mem>(clGetImageInfo, image, CL_IMAGE_BUFFER) == buffer);
  });
}

TEST_P(Transparency, NativeKernelSeesTheBuffersOwnBytes) {
  expect_no_difference([](Session& cl) {
    cl_mem buffer = cl.ints(2);
    void* block = buffer;
    const void* location = &block;
    const auto store = [](void* arguments) { (*static_cast<int**>(arguments))[1] = 8; };
    show("status",
         clEnqueueNativeKernel(cl.queue, store, &block, sizeof block, 1, &buffer, &location, 0, nullptr, nullptr));
    for (const int value : cl.read(buffer, 2)) show("value", value);
  });
}

TEST_P(Transparency, SvmKeepsItsAlignment) {
  expect_no_difference([](Session& cl) {
    cl.need(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    void* svm = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 13, 128);
    show("aligned", svm && reinterpret_cast<std::uintptr_t>(svm) % 128 == 0);
    show("empty", clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 0, 0) == nullptr);
    clSVMFree(cl.context, svm);
  });
}

TEST_P(Transparency, NothingBlocksBehindAUserEvent) {
  expect_no_difference([](Session& cl) {
    cl_event user_event = cl.user_event();
    cl_mem sum = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), sum);
    cl_kernel fill = cl.kernel("fill");
    cl.launch(increment, {.after = user_event});
    for (int i = 0; i < 600; ++i) {
      cl_mem temporary = cl.ints(1);
      cl.launch(with(fill, temporary, i));
      cl.launch(increment);
      cl.release(temporary);
    }
    cl_command_queue other = cl.new_queue();
    cl.launch(with(fill, cl.ints(1), 1), {.queue = other});
    must(clFinish(other));
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    show("sum", cl.read(sum, 1)[0]);
  });
}

TEST_P(Transparency, WaitForAnEarlyEventDoesNotWaitForALaunchBehindAUserEvent) {
  expect_no_difference([](Session& cl) {
    cl_event user_event = cl.user_event();
    cl_mem sum = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), sum);
    for (int i = 0; i < 300; ++i) cl.launch(increment);
    cl_event early = cl.launch_with_event(increment);
    cl.launch(increment, {.after = user_event});
    must(clWaitForEvents(1, &early));
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    show("sum", cl.read(sum, 1)[0]);
  });
}

TEST_P(Transparency, ExitDoesNotWaitForAUserEventThatIsNeverSet) {
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl_event user_event = cl.user_event();
    show("status", cl.try_launch(with(cl.kernel("increment"), cl.ints(1)), {.after = user_event}));
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("status=0\n"), HasNote({{"message", Mentions({"had not finished"})}})));
}

TEST_P(Transparency, ForkedChildExitsQuietly) {
  expect_no_difference([](Session& cl) {
    cl_mem buffer = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), buffer);
    cl.launch(increment);
    cl.finish();
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    show("child", status);
    cl.launch(increment);
    show("value", cl.read(buffer, 1)[0]);
  });
}

TEST_P(Transparency, ThreadsShareAContextAndAQueue) {
  expect_no_difference([](Session& cl) {
    cl_program program = cl.program();
    std::atomic<int> total = 0;
    const auto work = [&] {
      cl_kernel increment = make(clCreateKernel, program, "increment");
      for (int round = 0; round < 100; ++round) {
        int zero = 0;
        cl_mem buffer = make(clCreateBuffer, cl.context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero);
        cl.launch(with(increment, buffer));
        total += cl.read(buffer, 1)[0];
        must(clReleaseMemObject(buffer));
      }
      must(clReleaseKernel(increment));
    };
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) threads.emplace_back(work);
    threads.clear();
    show("total", total);
  });
}

}  // namespace
}  // namespace clsan::testing
