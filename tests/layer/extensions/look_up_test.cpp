// What looking up an extension function costs, and what calling one does.

#include "harness/extensions.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

const Conditions kOnMock{.device = Device::nvidia_mock};

void race_in_two_queues(Session& cl, cl_command_queue other) {
  cl_mem buffer = cl.ints(4);
  cl.launch(with(cl.kernel("increment"), buffer), {.queue = other});
  cl.read(buffer, 4);
  must(clFinish(other));
}

TEST(ExtensionFunction, ForSharingDropsNoCheckWhenLookedUp) {
  const Result result = run([](Session& cl) {
    for (const char* name : {"clEnqueueAcquireEGLObjectsKHR", "clCreateFromEGLImageKHR", "clCreateEventFromGLsyncKHR"})
      look_up<void()>(cl, name);
    race_in_two_queues(cl, cl.new_queue());
  });
  EXPECT_THAT(result, AllOf(HasFinding({{"kind", "missing-dependency"}}), Not(HasNote())));
}

TEST(ExtensionFunction, ThatIsUnknownDropsNoCheckWhenLookedUp) {
  const Result result = run(kOnMock, [](Session& cl) {
    for (const char* name : {"clCreateBufferMOCK", "clEnqueueWriteBufferRectMOCK", "clSetKernelArgMOCK"})
      look_up<void()>(cl, name);
    race_in_two_queues(cl, cl.new_queue());
  });
  EXPECT_THAT(result, AllOf(HasFinding({{"kind", "missing-dependency"}}), Not(HasNote()),
                            HasSummary({{"launches_instrumented", 1}})));
}

TEST(ExtensionFunction, ThatIsUnknownGetsAllItsArgumentsAndMisleadsNoCheck) {
  const Result result = run({.device = Device::nvidia_mock, .mode = Mode::deep}, [](Session& cl) {
    cl_mem unwritten = cl.buffer(sizeof(int));
    const int value = 41;
    const std::array<size_t, 3> origin{};
    const std::array<size_t, 3> region{sizeof value, 1, 1};
    const size_t packed = 0;
    cl_event written = nullptr;
    must(call(cl, "clEnqueueWriteBufferRectMOCK", cl.queue, unwritten, CL_FALSE, origin.data(), origin.data(),
              region.data(), packed, packed, packed, packed, &value, 0, nullptr, &written));
    cl.launch(with(cl.kernel("increment"), unwritten), {.after = written});
    must(clReleaseEvent(written));
    show("value", cl.read(unwritten, 1)[0]);
  });
  EXPECT_THAT(result,
              AllOf(IsClean(), Prints("value=42\n"),
                    HasNote({{"gap", "extension-function"}, {"message", Mentions({"clEnqueueWriteBufferRectMOCK"})}})));
}

TEST(ExtensionFunction, ThatSetsAnArgumentUnseenCostsOnlyThatKernelItsTwin) {
  const Result result = run(kOnMock, [](Session& cl) {
    cl_mem small = cl.ints(1);
    cl_mem large = cl.ints(8);
    cl_kernel fill = with(cl.kernel("fill"), small, 7);
    must(call(cl, "clSetKernelArgMOCK", fill, 0, sizeof(cl_mem), &large));
    cl.launch(fill, {.global = 8});
    cl.launch(with(cl.kernel("increment"), large), {.global = 8});
    show("last", cl.read(large, 8)[7]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("last=8\n"), HasNote({{"gap", "no-twin"}, {"kernel", "fill"}}),
                            HasSummary({{"launches", 2}, {"launches_instrumented", 1}})));
}

TEST(ExtensionFunction, ThatCreatesAQueueIsFollowed) {
  const Result result = run(kOnMock, [](Session& cl) {
    auto* queue =
        call<cl_command_queue>(cl, "clCreateCommandQueueWithPropertiesKHR", cl.context, cl.device, nullptr, nullptr);
    race_in_two_queues(cl, cl.own(queue, clReleaseCommandQueue));
  });
  EXPECT_THAT(result, AllOf(HasFinding({{"kind", "missing-dependency"}}), Not(HasNote())));
}

TEST(ExtensionFunction, ThatCreatesABufferGivesItRedZones) {
  const Result result = run({.device = Device::nvidia_mock, .mode = Mode::fast}, [](Session& cl) {
    auto* buffer = call<cl_mem>(cl, "clCreateBufferNV", cl.context, cl_mem_flags{0}, cl_bitfield{0}, 4 * sizeof(int),
                                nullptr, nullptr);
    cl.launch(with(cl.kernel("poke"), cl.own(buffer, clReleaseMemObject), cl_long{4}));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 16}}));
}

TEST(ExtensionFunction, ForContentSizesTakesPaddedBuffers) {
  const Program program = [](Session& cl) {
    std::array<int, 4> values{1, 2, 3, 4};
    cl_ulong used = 2 * sizeof(int);
    cl_mem packet = cl.buffer(sizeof values, CL_MEM_COPY_HOST_PTR, values.data());
    must(call(cl, "clSetContentSizeBufferPoCL", packet, cl.buffer(sizeof used, CL_MEM_COPY_HOST_PTR, &used)));
    cl_mem target = cl.ints(4);
    must(clEnqueueCopyBuffer(cl.queue, packet, target, 0, 0, sizeof values, 0, nullptr, nullptr));
    for (const int value : cl.read(target, 4)) show("value", value);
  };
  const Result bare = run({.wrapping = Wrapping::bare}, program);
  EXPECT_THAT(run(program), AllOf(IsClean(), Not(HasNote()), Prints(bare.out)));
}

}  // namespace
}  // namespace clsan::testing
