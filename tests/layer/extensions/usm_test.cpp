// Intel's unified shared memory. Debian's PoCL has none, so there these run only on the mock.

#include <atomic>
#include <thread>

#include "harness/extensions.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

class Usm : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, Usm, ::testing::Values(Device::any, Device::generic_mock), device_name);

constexpr std::array kKinds{UsmKind::host, UsmKind::device, UsmKind::shared};
constexpr size_t kCount = 16;
constexpr size_t kBytes = kCount * sizeof(int);

cl_int copy(const Session& cl, void* to, const void* from, size_t size) {
  return call(cl, "clEnqueueMemcpyINTEL", cl.queue, CL_TRUE, to, from, size, 0, nullptr, nullptr);
}

cl_int fill(const Session& cl, void* to, int value, size_t size, cl_command_queue queue = nullptr) {
  return call(cl, "clEnqueueMemFillINTEL", queue ? queue : cl.queue, to, &value, sizeof value, size, 0, nullptr,
              nullptr);
}

/// Gives a kernel that stores 0 at `target[index]`, through a pointer that it reads from `table`.
cl_kernel poking_indirectly(Session& cl, int* table, int* target, cl_long index) {
  cl_kernel kernel = cl.kernel(
      "follow", "kernel void follow(global const ulong* table, long index) { ((global int*)table[0])[index] = 0; }");
  const cl_bool yes = CL_TRUE;
  for (const cl_uint flag :
       {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL})
    must(clSetKernelExecInfo(kernel, flag, sizeof yes, &yes));
  must(copy(cl, table, static_cast<const void*>(&target), sizeof target));
  return with(kernel, UsmPointer{cl, table}, index);
}

TEST_P(Usm, CorrectProgramIsSilentAndKeepsItsAlignment) {
  const Program program = [](Session& cl) {
    for (const UsmKind kind : kKinds) {
      constexpr cl_uint kAlignment = 128;
      int* values = usm_ints(cl, kind, kCount, kAlignment);
      require(reinterpret_cast<std::uintptr_t>(values) % kAlignment == 0);
      must(fill(cl, values, 6, kBytes));
      cl.launch(with(cl.kernel("increment"), UsmPointer{cl, values + 1}), {.global = kCount - 1});
      std::array<int, kCount> results{};
      must(copy(cl, results.data(), values, kBytes));
      require(results.front() == 6 && results.back() == 7);
      must(usm_free(cl, values));
    }
  };
  for (const Mode mode : {Mode::fast, Mode::precise, Mode::deep})
    EXPECT_THAT(run({.mode = mode}, program), AllOf(IsClean(), Not(HasNote())));
}

TEST_P(Usm, WritePastEachKindIsFoundByRedZonesAndByTwins) {
  const Program program = [](Session& cl) {
    // Each kind has a line of its own, so that the reports do not merge.
    int* host = usm_ints(cl, UsmKind::host, 1);
    int* device = usm_ints(cl, UsmKind::device, 2);
    int* shared = usm_ints(cl, UsmKind::shared, 3);
    for (cl_long count = 0; int* values : {host, device, shared}) {
      cl.launch(with(cl.kernel("poke"), UsmPointer{cl, values}, ++count));
      must(usm_free(cl, values));
    }
  };
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Result result = run({.mode = mode}, program);
    EXPECT_THAT(result,
                AllOf(HasFindings(3), Logs({"USM host allocation", "USM device allocation", "USM shared allocation"})));
    for (const int size : {4, 8, 12})
      EXPECT_THAT(result,
                  HasFinding({{"kind", "oob-write"}, {"arg_name", "target"}, {"offset", size}, {"buffer_size", size}}));
  }
}

TEST_P(Usm, HostWritePastTheEndIsFoundAtTheFree) {
  const Result result = run([](Session& cl) {
    int* values = usm_ints(cl, UsmKind::shared, kCount);
    values[kCount] = 0;
    must(usm_free(cl, values));
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "map-overflow"}, {"offset", 64}}));
}

TEST_P(Usm, TransferPastTheEndIsRefused) {
  const Result result = run([](Session& cl) {
    int* values = usm_ints(cl, UsmKind::device, kCount);
    std::array<int, 2 * kCount> host{};
    show("copy", copy(cl, values, host.data(), kBytes + 1));
    show("fill", fill(cl, values + 1, 0, kBytes));
    show("read",
         clEnqueueReadBuffer(cl.queue, cl.ints(2 * kCount), CL_TRUE, 0, 2 * kBytes, values, 0, nullptr, nullptr));
    must(usm_free(cl, values));
  });
  EXPECT_THAT(result, AllOf(HasFindings(3), Prints("copy=-30\nfill=-30\nread=-30\n"),
                            HasFinding({{"kind", "transfer-bounds"},
                                        {"message", Mentions({"clEnqueueMemcpyINTEL", "USM device allocation"})}})));
}

TEST_P(Usm, StalePointerIsReportedEvenAfterAnotherAllocation) {
  const Result result = run([](Session& cl) {
    int* stale = usm_ints(cl, UsmKind::device, kCount);
    must(usm_free(cl, stale));
    int* fresh = usm_ints(cl, UsmKind::device, kCount);
    cl.launch(with(cl.kernel("fill"), UsmPointer{cl, stale + 1}, 1));
    show("copy", copy(cl, fresh, stale + 1, sizeof(int)));
    show("free", usm_free(cl, stale));
    must(usm_free(cl, fresh));
  });
  EXPECT_THAT(result, AllOf(HasFindings(3), Prints("copy=-30\nfree=-30\n"),
                            HasFinding({{"kind", "use-after-release"}, {"arg_name", "out"}}),
                            HasFinding({{"kind", "use-after-release"},
                                        {"message", Mentions({"clMemBlockingFreeINTEL", "already freed"})}})));
}

Program passing_freed_pointer(bool is_freed_first, int follows) {
  return [=](Session& cl) {
    cl_kernel kernel = cl.kernel("k", R"(
      kernel void k(global int* out, global int* spare, global const int* follows) {
        if (*follows) spare[2] = 1;
        *out = 5;
      })");
    int* spare = usm_ints(cl, UsmKind::shared, kCount);
    int flag = follows;
    cl_mem out = cl.ints(1);
    if (is_freed_first) must(usm_free(cl, spare));
    with(kernel, out, UsmPointer{cl, spare}, cl.buffer(sizeof flag, CL_MEM_COPY_HOST_PTR, &flag));
    if (!is_freed_first) must(usm_free(cl, spare));
    cl.launch(kernel);
    show("out", cl.read(out, 1)[0]);
  };
}

TEST_P(Usm, FreedArgumentIsAnErrorOnlyWhereTheKernelFollowsIt) {
  for (const auto& [mode, is_freed_first] :
       {std::pair{Mode::precise, true}, {Mode::precise, false}, {Mode::deep, true}}) {
    EXPECT_THAT(run({.mode = mode}, passing_freed_pointer(is_freed_first, 0)), AllOf(IsClean(), Prints("out=5\n")));
    EXPECT_THAT(run({.mode = mode}, passing_freed_pointer(is_freed_first, 1)),
                AllOf(HasOnlyError({{"kind", "use-after-release"}, {"arg_name", "spare"}, {"line", 3}, {"offset", 8}}),
                      Logs({"the freed USM shared allocation of 64 bytes", "released at"}), Prints("out=5\n")));
  }
}

TEST_P(Usm, FreedArgumentIsAWarningWithoutATwin) {
  EXPECT_THAT(run({.mode = Mode::fast}, passing_freed_pointer(true, 1)),
              AllOf(HasOnlyWarning({{"kind", "use-after-release"}, {"arg_name", "spare"}}), Prints("out=5\n")));
}

TEST_P(Usm, AnyTransferThroughAFreedPointerIsRefused) {
  const Result result = run([](Session& cl) {
    int* usm = usm_ints(cl, UsmKind::host, kCount);
    void* svm = cl.svm(kBytes);
    must(usm_free(cl, usm));
    cl.release(svm);
    std::array<int, kCount> host{};
    show("read", clEnqueueReadBuffer(cl.queue, cl.ints(kCount), CL_TRUE, 0, kBytes, usm, 0, nullptr, nullptr));
    show("fill", clEnqueueSVMMemFill(cl.queue, usm, host.data(), sizeof(int), kBytes, 0, nullptr, nullptr));
    show("copy", clEnqueueSVMMemcpy(cl.queue, CL_TRUE, host.data(), svm, kBytes, 0, nullptr, nullptr));
  });
  EXPECT_THAT(result, AllOf(HasFindings(3), Prints("read=-30\nfill=-30\ncopy=-30\n")));
  for (const char* function : {"clEnqueueReadBuffer", "clEnqueueSVMMemFill", "clEnqueueSVMMemcpy"})
    EXPECT_THAT(result,
                HasFinding({{"kind", "use-after-release"}, {"message", Mentions({function, "already freed"})}}));
}

TEST_P(Usm, FreeThatDoesNotWaitNeedsTheHostToHaveWaited) {
  const auto program = [](bool waits) {
    return [=](Session& cl) {
      int* values = usm_ints(cl, UsmKind::device, kCount);
      cl.launch(with(cl.kernel("fill"), UsmPointer{cl, values}, 1), {.global = kCount});
      if (waits) cl.read(cl.ints(1), 1);
      must(call(cl, "clMemFreeINTEL", cl.context, values));
      cl.finish();
    };
  };
  EXPECT_THAT(run(program(true)), IsClean());
  EXPECT_THAT(run(program(false)), HasOnlyWarning({{"kind", "use-after-release"},
                                                   {"kernel", "fill"},
                                                   {"message", Mentions({"clMemFreeINTEL", "may still be using"})}}));
}

TEST_P(Usm, WrongFreesAreReported) {
  const Result result = run([](Session& cl) {
    int* values = usm_ints(cl, UsmKind::shared, kCount);
    show("inside", usm_free(cl, values + 2));
    clSVMFree(cl.context, values);
    usm_free(cl, clSVMAlloc(cl.context, CL_MEM_READ_WRITE, kBytes, 0));
    must(usm_free(cl, nullptr));
  });
  EXPECT_THAT(result,
              AllOf(HasFindings(3), Prints("inside=-30\n"), HasFinding({{"kind", "invalid-free"}, {"offset", 8}}),
                    HasFinding({{"kind", "invalid-free"}, {"hint", Mentions({"clMemFreeINTEL"})}}),
                    HasFinding({{"kind", "invalid-free"}, {"hint", Mentions({"clSVMFree"})}})));
}

TEST_P(Usm, LeakNamesTheKindAndItsFunction) {
  EXPECT_THAT(
      run([](Session& cl) { usm_ints(cl, UsmKind::host, kCount); }),
      HasOnlyWarning(
          {{"kind", "leak"}, {"message", Mentions({"USM host allocation"})}, {"hint", Mentions({"clMemFreeINTEL"})}}));
}

TEST_P(Usm, QueriesHideThePadding) {
  const Result result = run([](Session& cl) {
    const auto info =
        look_up<cl_int(cl_context, const void*, cl_uint, size_t, void*, size_t*)>(cl, "clGetMemAllocInfoINTEL");
    int* values = usm_ints(cl, UsmKind::shared, kCount);
    require(ask<void*>(info, cl.context, values + 3, CL_MEM_ALLOC_BASE_PTR_INTEL) == values);
    require(ask<size_t>(info, cl.context, values, CL_MEM_ALLOC_SIZE_INTEL) == kBytes);
    require(ask<cl_uint>(info, cl.context, values, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_SHARED_INTEL);
    for (const int* outside : {values - 1, values + kCount + 1})
      require(ask<cl_uint>(info, cl.context, outside, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_UNKNOWN_INTEL);
    must(usm_free(cl, values));
    require(ask<cl_uint>(info, cl.context, values, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_UNKNOWN_INTEL);
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(Usm, UnorderedFillAndLaunchLackADependency) {
  const Result result = run([](Session& cl) {
    int* values = usm_ints(cl, UsmKind::device, kCount);
    must(fill(cl, values, 0, kBytes, cl.new_queue()));
    cl.launch(with(cl.kernel("increment"), UsmPointer{cl, values}), {.global = kCount});
    must(usm_free(cl, values));
  });
  EXPECT_THAT(result, AllOf(HasFindings(1), HasFinding({{"kind", "missing-dependency"}})));
}

TEST_P(Usm, BlockingFreeWaitsForTheLaunchButNotForAUserEvent) {
  const Result result = run([](Session& cl) {
    int* input = usm_ints(cl, UsmKind::device, kCount);
    int* output = usm_ints(cl, UsmKind::host, kCount);
    cl_event gate = cl.user_event();
    cl_command_queue held = cl.new_queue();
    cl.launch(with(cl.kernel("increment"), cl.ints(1)), {.queue = held, .after = gate});
    must(fill(cl, input, 5, kBytes));
    cl.launch(with(cl.kernel("copy"), UsmPointer{cl, input}, UsmPointer{cl, output}), {.global = kCount});
    must(usm_free(cl, input));
    show("last", output[kCount - 1]);
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    must(usm_free(cl, output));
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("last=5\n")));
}

/// Gives a kernel that runs until the host sets `flags[0]`, or for so many turns. Then it sets `flags[1]`.
cl_kernel spinning(Session& cl, int* flags, cl_long turns) {
  cl_kernel kernel = cl.kernel("spin", R"(
    kernel void spin(volatile global int* flags, long turns) {
      for (long turn = 0; turn < turns && !flags[0]; turn++) {}
      flags[1] = 1;
    })");
  flags[0] = flags[1] = 0;
  return with(kernel, UsmPointer{cl, flags}, turns);
}

TEST_P(Usm, BlockingFreeDoesNotWaitForAKernelThatCannotUseTheMemory) {
  const Result result = run([](Session& cl) {
    int* flags = usm_ints(cl, UsmKind::host, 2);
    int* scratch = usm_ints(cl, UsmKind::device, 1);
    const int value = 1;
    must(copy(cl, scratch, &value, sizeof value));
    cl.finish();
    cl.launch(spinning(cl, flags, cl_long{1} << 33));
    must(usm_free(cl, scratch));
    show("ended", std::atomic_ref{flags[1]}.load());
    std::atomic_ref{flags[0]}.store(1);
    must(usm_free(cl, flags));
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("ended=0\n")));
}

TEST_P(Usm, BlockingFreeTreatsIndirectAccessAsTheDriverDoes) {
  const Result result = run([](Session& cl) {
    std::array<char, 256> platform{};
    must(clGetPlatformInfo(cl.platform, CL_PLATFORM_NAME, platform.size(), platform.data(), nullptr));
    const bool waits = std::string_view{platform.data()} != "Intel(R) OpenCL";
    int* flags = usm_ints(cl, UsmKind::host, 2);
    int* scratch = usm_ints(cl, UsmKind::device, 1);
    cl_kernel kernel = spinning(cl, flags, cl_long{1} << (waits ? 26 : 33));
    const cl_bool yes = CL_TRUE;
    must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));
    cl.launch(kernel);
    must(usm_free(cl, scratch));
    require((std::atomic_ref{flags[1]}.load() == 1) == waits);
    std::atomic_ref{flags[0]}.store(1);
    must(usm_free(cl, flags));
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(Usm, BlockingFreeWaitsForAnExcludedKernelThatIgnoresTheArgument) {
  const Result result = run({.options = {"kernels=other"}}, [](Session& cl) {
    int* output = usm_ints(cl, UsmKind::host, 1);
    int* unused = usm_ints(cl, UsmKind::device, 1);
    *output = 0;
    cl_kernel kernel = cl.kernel("slow", R"(
      kernel void slow(volatile global int* out, global int* unused) { while (*out < 1 << 24) ++*out; })");
    cl.launch(with(kernel, UsmPointer{cl, output}, UsmPointer{cl, unused}));
    must(usm_free(cl, unused));
    require(*output == 1 << 24);
    must(usm_free(cl, output));
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(Usm, ReadOfUnwrittenDeviceMemoryIsFoundUnlessAStoredPointerMayHaveWrittenIt) {
  const auto program = [](bool is_written_indirectly) {
    return [=](Session& cl) {
      int* values = usm_ints(cl, UsmKind::device, kCount);
      int* table = usm_ints(cl, UsmKind::device, 2);
      must(fill(cl, values, 0, kBytes - sizeof(int)));
      if (is_written_indirectly) cl.launch(poking_indirectly(cl, table, values, kCount - 1));
      cl.launch(with(cl.kernel("increment"), UsmPointer{cl, values}), {.global = kCount});
      must(usm_free(cl, values));
      must(usm_free(cl, table));
    };
  };
  EXPECT_THAT(run({.mode = Mode::deep}, program(false)), HasOnlyError({{"kind", "uninit-read"}, {"offset", 60}}));
  EXPECT_THAT(run({.mode = Mode::deep}, program(true)), IsClean());
}

TEST_P(Usm, ThreadsMayFreeWhileOthersLaunchWithIndirectAccessAndEndTheirQueues) {
  const Result result = run({.mode = Mode::fast}, [](Session& cl) {
    int* table = usm_ints(cl, UsmKind::device, 2);
    int* target = usm_ints(cl, UsmKind::device, 1);
    cl_kernel follow = poking_indirectly(cl, table, target, 0);
    constexpr int kRounds = 100;
    std::jthread freeing{[&] {
      for (int round = 0; round < 4 * kRounds; ++round) must(usm_free(cl, usm_ints(cl, UsmKind::shared, kCount)));
    }};
    for (int round = 0; round < kRounds; ++round) {
      cl_command_queue queue = cl.new_queue();
      cl.launch(follow, {.queue = queue});
      must(clFinish(queue));
      cl.release(queue);
    }
    freeing.join();
    must(usm_free(cl, table));
    must(usm_free(cl, target));
  });
  EXPECT_THAT(result, IsClean());
}

Program overrunning_indirectly(size_t other_allocations) {
  return [=](Session& cl) {
    std::vector<int*> all{usm_ints(cl, UsmKind::shared, kCount), usm_ints(cl, UsmKind::device, 2)};
    while (all.size() < 2 + other_allocations) all.push_back(usm_ints(cl, UsmKind::device, 1));
    cl.launch(poking_indirectly(cl, all[1], all[0], kCount));
    cl.launch(with(cl.kernel("fill"), UsmPointer{cl, all[0]}, 1), {.global = kCount});
    for (int* each : all) must(usm_free(cl, each));
  };
}

TEST_P(Usm, KernelWithIndirectAccessIsBlamedForWhatItReaches) {
  EXPECT_THAT(run({.mode = Mode::fast}, overrunning_indirectly(0)),
              HasOnlyError({{"kind", "oob-write"}, {"kernel", "follow"}, {"message", Mentions({"stored pointer"})}}));
}

TEST_P(Usm, BlameIsInDoubtWhenThereIsTooMuchToReach) {
  EXPECT_THAT(run({.mode = Mode::fast}, overrunning_indirectly(64)),
              AllOf(HasFindings(1), Logs({"any kernel with indirect access"}),
                    HasNote({{"gap", "indirect-access"}, {"kernel", "follow"}})));
}

}  // namespace
}  // namespace clsan::testing
