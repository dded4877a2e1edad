// On a GPU, a released buffer's padded parent serves a later buffer of the same size.

#include <atomic>
#include <cstdlib>

#include "harness/busy_kernels.h"
#include "harness/counting_layer.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr size_t kInts = 100;
constexpr size_t kIntBytes = kInts * sizeof(int);
constexpr int kOld = 7;
constexpr size_t kMiB = size_t{1} << 20;

/// A small buffer in a new parent starts with zeros.
bool shows_old_contents(Session& cl, cl_mem buffer) { return cl.read(buffer, kInts) == std::vector(kInts, kOld); }

void use_temporary(Session& cl, cl_kernel fill, size_t bytes = kIntBytes) {
  cl_mem buffer = cl.buffer(bytes);
  cl.launch(with(fill, buffer, kOld), {.global = kInts});
  cl.release(buffer);
  cl.finish();
}

/// Creates buffers until one has the parent of a buffer that was filled with kOld.
cl_mem reused_buffer(Session& cl) {
  for (int tries = 0;; ++tries) {
    require(tries < 1000);
    cl_mem buffer = cl.buffer(kIntBytes);
    if (shows_old_contents(cl, buffer)) return buffer;
  }
}

class ParentPool : public ::testing::TestWithParam<Mode> {
 protected:
  /// On the real GPU, if one was chosen.
  static Result run(const Program& program) {
    const Device device = std::getenv("CLSAN_TEST_PLATFORM") ? Device::any : Device::nvidia_mock;
    return testing::run({.device = device, .mode = GetParam()}, [&](Session& cl) {
      cl.need(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU);
      program(cl);
    });
  }

  static Result run_on_mock(const Program& program, Environment environment = {}) {
    return testing::run({.device = Device::nvidia_mock, .mode = GetParam(), .environment = std::move(environment)},
                        program);
  }
};

INSTANTIATE_TEST_SUITE_P(, ParentPool, ::testing::Values(Mode::fast, Mode::precise), mode_name);

TEST_P(ParentPool, HundredsOfTemporariesCostFewAllocationsAndWrites) {
  const Conditions counted = above_counting_layer({.device = Device::nvidia_mock, .mode = GetParam()});
  const Result result = testing::run(counted, [](Session& cl) {
    cl_kernel fill = cl.kernel("fill");
    for (int round = 0; round < 200; ++round) {
      use_temporary(cl, fill);
      use_temporary(cl, fill, kMiB / 8);
    }
  });
  EXPECT_THAT(result, IsClean());
  EXPECT_THAT(result.err, ::testing::ContainsRegex("counting layer: [1-4]?[0-9] buffers, [1-6]?[0-9] writes"));
}

TEST_P(ParentPool, OverflowOfAReusedParentIsBlamedOnTheNewBuffer) {
  const Result result = run([](Session& cl) {
    use_temporary(cl, cl.kernel("fill"));
    cl_mem buffer = reused_buffer(cl);
    cl.launch(with(cl.kernel("prod"), buffer, cl_long{kInts}));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "prod"}, {"offset", 400}, {"stacks", Mentions({"reused_buffer"})}}));
}

TEST_P(ParentPool, DamageJustBeforeTheReleaseIsNotPassedOn) {
  const Result result = run([](Session& cl) {
    cl_mem first = cl.buffer(kIntBytes);
    cl.launch(with(cl.kernel("fill"), first, kOld), {.global = kInts});
    cl_kernel poke = cl.kernel("poke");
    // The last is after the warm-up, and so has no scan of its own.
    for (int left = 300; left >= 0; --left) cl.launch(with(poke, first, left == 0 ? cl_long{kInts} : cl_long{0}));
    must(clEnqueueFillBuffer(cl.queue, first, &kOld, sizeof kOld, 0, kIntBytes, 0, nullptr, nullptr));
    cl.release(first);
    cl.launch(with(cl.kernel("prod"), reused_buffer(cl), cl_long{0}));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"kernel", "poke"}}));
}

TEST_P(ParentPool, BufferThatAnotherQueueStillReadsIsNotReused) {
  EXPECT_THAT(run([](Session& cl) {
                std::vector olds(kInts, kOld);
                cl_mem first = cl.buffer(kIntBytes, CL_MEM_COPY_HOST_PTR, olds.data());
                cl_mem copy = cl.ints(kInts);
                cl_command_queue other = cl.new_queue();
                cl_event go = cl.user_event();
                must(clEnqueueCopyBuffer(other, first, copy, 0, 0, kIntBytes, 1, &go, nullptr));
                cl.release(first);
                for (int round = 0; round < 20; ++round) require(!shows_old_contents(cl, cl.buffer(kIntBytes)));
                must(clSetUserEventStatus(go, CL_COMPLETE));
                must(clFinish(other));
                require(shows_old_contents(cl, copy));
                reused_buffer(cl);
              }),
              IsClean());
}

// A real driver's last release of the queue may wait.
TEST_P(ParentPool, BufferThatAReleasedQueueStillReadsIsNotReused) {
  EXPECT_THAT(run_on_mock([](Session& cl) {
                std::vector olds(kInts, kOld);
                cl_mem first = cl.buffer(kIntBytes, CL_MEM_COPY_HOST_PTR, olds.data());
                cl_command_queue other = cl.new_queue();
                cl_event go = cl.user_event();
                must(clEnqueueCopyBuffer(other, first, cl.ints(kInts), 0, 0, kIntBytes, 1, &go, nullptr));
                cl.release(other);
                cl.release(first);
                for (int round = 0; round < 20; ++round) require(!shows_old_contents(cl, cl.buffer(kIntBytes)));
                must(clSetUserEventStatus(go, CL_COMPLETE));
              }),
              IsClean());
}

TEST_P(ParentPool, BufferWithALiveSubBufferOrMapIsNotReused) {
  EXPECT_THAT(run([](Session& cl) {
                std::vector olds(kInts, kOld);
                cl_mem whole = cl.buffer(kIntBytes, CL_MEM_COPY_HOST_PTR, olds.data());
                cl_mem mapped = cl.buffer(kIntBytes, CL_MEM_COPY_HOST_PTR, olds.data());
                cl.sub_buffer(whole, 0, kIntBytes);
                char* pointer = cl.map(mapped, 0, kIntBytes);
                cl.release(whole);
                cl.release(mapped);
                for (int round = 0; round < 20; ++round) require(!shows_old_contents(cl, cl.buffer(kIntBytes)));
                cl.unmap(mapped, pointer);
                reused_buffer(cl);
              }),
              IsClean());
}

TEST_P(ParentPool, ReusedParentGetsTheNewContents) {
  EXPECT_THAT(run([](Session& cl) {
                for (int round = 0; round < 20; ++round) {
                  std::vector contents(kInts, round);
                  cl_mem buffer = cl.buffer(kIntBytes, CL_MEM_COPY_HOST_PTR, contents.data());
                  require(cl.read(buffer, kInts) == contents);
                  cl.release(buffer);
                }
              }),
              IsClean());
}

TEST_P(ParentPool, DestructorCallbackOfAReusedParentIsNotPutOff) {
  EXPECT_THAT(run([](Session& cl) {
                static std::atomic<bool> called{false};
                use_temporary(cl, cl.kernel("fill"));
                cl_mem buffer = reused_buffer(cl);
                const auto notify = [](cl_mem, void*) {
                  called = true;
                  called.notify_all();
                };
                must(clSetMemObjectDestructorCallback(buffer, notify, nullptr));
                cl.release(buffer);
                called.wait(false);
              }),
              IsClean());
}

TEST_P(ParentPool, ReferenceCountsDoNotShowThePool) {
  EXPECT_THAT(run([](Session& cl) {
                const auto counts = [&] {
                  return std::pair{ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT),
                                   ask<cl_uint>(clGetCommandQueueInfo, cl.queue, CL_QUEUE_REFERENCE_COUNT)};
                };
                const auto before = counts();
                for (int round = 0; round < 3; ++round) cl.release(cl.buffer(kIntBytes));
                cl.finish();
                // The driver lets go of a finished command on a thread of its own.
                for (int tries = 0; counts() != before; ++tries) require(tries < 1'000'000);
              }),
              IsClean());
}

TEST_P(ParentPool, ContextEndsThoughItsParentsWerePooled) {
  EXPECT_THAT(run([](Session& cl) {
                static std::atomic<bool> ended{false};
                cl_context context = make(clCreateContext, nullptr, 1, &cl.device, nullptr, nullptr);
                const auto notify = [](cl_context, void*) {
                  ended = true;
                  ended.notify_all();
                };
                must(clSetContextDestructorCallback(context, notify, nullptr));
                must(clReleaseMemObject(make(clCreateBuffer, context, CL_MEM_READ_WRITE, kIntBytes, nullptr)));
                must(clReleaseContext(context));
                ended.wait(false);
              }),
              IsClean());
}

TEST_P(ParentPool, GivesWayWhenTheDeviceIsFull) {
  const Result result = run_on_mock(
      [](Session& cl) {
        std::vector<char> host(7 * kMiB);
        for (const bool is_padded : {true, false}) {
          for (size_t step = 0; step < 24; ++step) cl.release(cl.buffer(kMiB / 8 + step));
          cl_mem large = is_padded ? cl.buffer(host.size()) : cl.buffer(host.size(), CL_MEM_USE_HOST_PTR, host.data());
          cl.release(large);
        }
      },
      {{"MOCK_MEMORY", std::to_string(8 * kMiB)}});
  EXPECT_THAT(result, AllOf(IsClean(), ::testing::Not(HasNote())));
}

TEST(ParentsAwaitingTheirScan, GiveWayWhenTheDeviceIsFull) {
  const Conditions small{
      .device = Device::nvidia_mock, .mode = Mode::fast, .environment = {{"MOCK_MEMORY", std::to_string(8 * kMiB)}}};
  const Result result = run(small, [](Session& cl) {
    cl_kernel apart = cl.kernel("apart", "kernel void apart(global int* own) { own[own[0]] = 0; }");
    // From here on, neither a launch nor a wait has a scan of its own.
    cl_mem first = cl.ints(1);
    for (int step = 0; step < 400; ++step) {
      cl.launch(with(apart, first));
      cl.finish();
    }
    for (int round = 0; round < 30; ++round) {
      std::vector<int> contents(3 * kMiB / sizeof(int));
      if (round == 20) contents[0] = static_cast<int>(contents.size());
      cl_mem temporary = cl.buffer(3 * kMiB, CL_MEM_COPY_HOST_PTR, contents.data());
      cl.launch(with(apart, temporary));
      cl.release(temporary);
      cl.finish();
    }
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kernel", "apart"}, {"launch", 421}}), ::testing::Not(HasNote())));
}

TEST(ParentPoolInDeepMode, ReusedParentStartsUnwritten) {
  const auto program = [](Session& cl) {
    use_temporary(cl, cl.kernel("fill"));
    cl.launch(with(cl.kernel("increment"), reused_buffer(cl)), {.global = kInts});
    cl.finish();
  };
  EXPECT_THAT(run_on_a_gpu(program, {}, Mode::deep), HasOnlyError({{"kind", "uninit-read"}, {"kernel", "increment"}}));
}

TEST(ParentPoolInDeepMode, PassesBitmapsOnToo) {
  const Conditions counted =
      above_counting_layer({.device = Device::nvidia_mock, .mode = Mode::deep, .options = {"trust-repeats=0"}});
  const Result result = run(counted, [](Session& cl) {
    cl_kernel fill = cl.kernel("fill");
    for (int round = 0; round < 200; ++round) {
      use_temporary(cl, fill);
      // This one needs its bitmap no longer by the time of its release.
      cl_mem overwritten = cl.buffer(2 * kIntBytes);
      cl.launch(with(fill, overwritten, kOld), {.global = kInts});
      must(clEnqueueFillBuffer(cl.queue, overwritten, &kOld, sizeof kOld, 0, 2 * kIntBytes, 0, nullptr, nullptr));
      cl.release(overwritten);
    }
  });
  EXPECT_THAT(result, IsClean());
  EXPECT_THAT(result.err, ::testing::ContainsRegex("counting layer: [1-4]?[0-9] buffers"));
}

}  // namespace
}  // namespace clsan::testing
