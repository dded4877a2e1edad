#include "harness/harness.h"

namespace clsan::testing {
namespace {

/// Makes an object and retains it. `use` must succeed after one release, and give `error` after the second.
template <typename Make, typename Handle, typename Use>
void expect_tracked(Make make_object, cl_int (*retain)(Handle), cl_int (*release)(Handle), Use use, cl_int error) {
  const auto releasing = [=](bool last_reference) {
    return [=](Session& cl) {
      const Handle handle = make_object(cl);
      must(retain(handle));
      cl.release(handle);
      if (last_reference) must(release(handle));
      show("status", use(cl, handle));
      cl.finish();
      if (!last_reference) must(release(handle));
    };
  };
  EXPECT_THAT(run(releasing(false)), AllOf(IsClean(), Prints("status=0\n")));
  EXPECT_THAT(run(releasing(true)),
              AllOf(HasOnlyError({{"kind", "use-after-release"}}), Prints("status=" + std::to_string(error) + "\n")));
}

TEST(UseAfterRelease, Buffer) {
  const auto read = [](Session& cl, cl_mem buffer) {
    int value = 0;
    return clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
  };
  expect_tracked([](Session& cl) { return cl.ints(1); }, clRetainMemObject, clReleaseMemObject, read,
                 CL_INVALID_MEM_OBJECT);
}

TEST(UseAfterRelease, BufferSetAsAnArgument) {
  const auto set = [](Session& cl, cl_mem buffer) { return set_argument(cl.kernel("fill"), 0, buffer); };
  expect_tracked([](Session& cl) { return cl.ints(1); }, clRetainMemObject, clReleaseMemObject, set,
                 CL_INVALID_MEM_OBJECT);
}

TEST(UseAfterRelease, Kernel) {
  const auto launch = [](Session& cl, cl_kernel kernel) { return cl.try_launch(kernel); };
  expect_tracked([](Session& cl) { return with(cl.kernel("increment"), cl.ints(1)); }, clRetainKernel, clReleaseKernel,
                 launch, CL_INVALID_KERNEL);
}

TEST(UseAfterRelease, Program) {
  const auto count_kernels = [](Session&, cl_program program) {
    cl_uint count = 0;
    return clCreateKernelsInProgram(program, 0, nullptr, &count);
  };
  expect_tracked([](Session& cl) { return cl.program(); }, clRetainProgram, clReleaseProgram, count_kernels,
                 CL_INVALID_PROGRAM);
}

TEST(UseAfterRelease, Queue) {
  const auto finish = [](Session&, cl_command_queue queue) { return clFinish(queue); };
  expect_tracked([](Session& cl) { return cl.new_queue(); }, clRetainCommandQueue, clReleaseCommandQueue, finish,
                 CL_INVALID_COMMAND_QUEUE);
}

TEST(UseAfterRelease, Context) {
  const auto create = [](Session& cl) {
    return cl.own(make(clCreateContext, nullptr, 1, &cl.device, nullptr, nullptr), clReleaseContext);
  };
  const auto allocate = [](Session&, cl_context context) {
    cl_int status = CL_SUCCESS;
    if (cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, &status)) must(clReleaseMemObject(buffer));
    return status;
  };
  expect_tracked(create, clRetainContext, clReleaseContext, allocate, CL_INVALID_CONTEXT);
}

cl_event completed_event(Session& cl) {
  cl_event event = cl.user_event();
  must(clSetUserEventStatus(event, CL_COMPLETE));
  return event;
}

TEST(UseAfterRelease, Event) {
  const auto wait = [](Session&, cl_event event) { return clWaitForEvents(1, &event); };
  expect_tracked(completed_event, clRetainEvent, clReleaseEvent, wait, CL_INVALID_EVENT);
}

TEST(UseAfterRelease, EventInAWaitList) {
  const auto follow = [](Session& cl, cl_event event) {
    return clEnqueueMarkerWithWaitList(cl.queue, 1, &event, nullptr);
  };
  expect_tracked(completed_event, clRetainEvent, clReleaseEvent, follow, CL_INVALID_EVENT_WAIT_LIST);
}

TEST(UseAfterRelease, Sampler) {
  const auto create = [](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    return cl.own(make(clCreateSampler, cl.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST), clReleaseSampler);
  };
  const auto query = [](Session&, cl_sampler sampler) {
    cl_filter_mode mode = 0;
    return clGetSamplerInfo(sampler, CL_SAMPLER_FILTER_MODE, sizeof mode, &mode, nullptr);
  };
  expect_tracked(create, clRetainSampler, clReleaseSampler, query, CL_INVALID_SAMPLER);
}

TEST(UseAfterRelease, SecondReleaseShowsWhereTheFirstWas) {
  constexpr unsigned kLine = __LINE__;
  const Result result = run([](Session& cl) {
    cl_mem buffer = make(clCreateBuffer, cl.context, CL_MEM_READ_WRITE, 4, nullptr);
    must(clReleaseMemObject(buffer));
    require(clReleaseMemObject(buffer) == CL_INVALID_MEM_OBJECT);
  });
  const std::string file = "use_after_release_test.cpp:";
  EXPECT_THAT(result, HasOnlyError({{"kind", "use-after-release"}}));
  EXPECT_THAT(result, Logs({file + std::to_string(kLine + 3), file + std::to_string(kLine + 4)}));
}

TEST(UseAfterRelease, BufferReleasedSinceItWasSetNamesTheArgument) {
  const auto releasing = [](bool before_the_launch) {
    return [=](Session& cl) {
      cl_mem from = cl.ints(4);
      cl_kernel copy = with(cl.kernel("copy"), from, cl.ints(4));
      if (before_the_launch) cl.release(from);
      show("refused", cl.try_launch(copy, {.global = 4}) != CL_SUCCESS);
      if (!before_the_launch) cl.release(from);
      cl.finish();
    };
  };
  EXPECT_THAT(run(releasing(true)),
              AllOf(HasOnlyError({{"kind", "use-after-release"}, {"kernel", "copy"}, {"arg_name", "from"}}),
                    Prints("refused=1\n")));
  EXPECT_THAT(run(releasing(false)), AllOf(IsClean(), Prints("refused=0\n")));
}

TEST(UseAfterRelease, SvmFreedSinceItWasSetNamesTheArgument) {
  const Result result = run([](Session& cl) {
    void* svm = cl.svm(400);
    cl_kernel fill = with(cl.kernel("fill"), Svm{svm}, 1);
    cl.release(svm);
    require(cl.try_launch(fill) != CL_SUCCESS);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "use-after-release"}, {"kernel", "fill"}, {"arg_name", "out"}}));
}

TEST(UseAfterRelease, SecondFreeOfSvm) {
  const Result result = run([](Session& cl) {
    void* svm = cl.svm(400);
    cl.release(svm);
    clSVMFree(cl.context, svm);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "use-after-release"}}));
}

TEST(UseAfterRelease, HandlesThatTheDriverReusesAreClean) {
  const Result result = run([](Session& cl) {
    for (int i = 0; i < 200; ++i) {
      cl_mem buffer = cl.ints(4);
      cl_kernel kernel = with(cl.kernel("increment"), buffer);
      cl.release(cl.launch_with_event(kernel, {.global = 4}));
      require(cl.read(buffer, 4) == std::vector(4, 1));
      cl.release(kernel);
      cl.release(buffer);
    }
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
