// The calls of clsan.h that concern names, pools and views.

#include <clsan.h>

#include "harness/busy_kernels.h"
#include "harness/extensions.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

/// A block of 128 ints, of which the pool has handed out 100.
cl_mem rounded_block(Session& cl) {
  cl_mem block = cl.ints(128);
  require(clsan_mark_live(block, 0, 400));
  return block;
}

cl_int read_bytes(Session& cl, cl_mem buffer, size_t offset, size_t size) {
  std::vector<char> bytes(size);
  return clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, offset, size, bytes.data(), 0, nullptr, nullptr);
}

/// Gives a kernel that adds 1 to `target[index]`, or else sets it, through a pointer that it reads from `table`.
cl_kernel following(Session& cl, void* table, void* target, cl_long index, bool adds = false) {
  cl_kernel kernel = cl.kernel("follow", R"(
    kernel void follow(global const ulong* table, long index, int adds) {
      global int* target = (global int*)table[0];
      if (adds) target[index] += 1; else target[index] = 0;
    })");
  must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, static_cast<void*>(&target)));
  must(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, table, static_cast<void*>(&target), sizeof target, 0, nullptr, nullptr));
  return with(kernel, Svm{table}, index, cl_int{adds});
}

class Pool : public ::testing::TestWithParam<Mode> {
 protected:
  static Result run(const Program& program) { return testing::run({.mode = GetParam()}, program); }
};
INSTANTIATE_TEST_SUITE_P(, Pool, ::testing::Values(Mode::fast, Mode::precise, Mode::deep), mode_name);

TEST_P(Pool, BlockThatIsUsedWithinEachOfItsSizesIsClean) {
  const Result result = run([](Session& cl) {
    cl_mem block = cl.buffer(512);
    cl_mem other = rounded_block(cl);
    cl_kernel fill = with(cl.kernel("fill"), block, 1);
    cl_kernel increment = with(cl.kernel("increment"), block);
    for (const size_t count : {100, 70, 128, 101}) {
      require(clsan_mark_live(block, 0, 4 * count) && clsan_mark_unwritten(block, 0, 4 * count));
      cl.launch(fill, {.global = count});
      cl.launch(increment, {.global = count});
      must(clEnqueueCopyBuffer(cl.queue, block, other, 0, 0, 512, 0, nullptr, nullptr));
      // A pool takes a block back while its commands are still in the queue.
      if (count != 101) require(clsan_mark_free(block, 0, CLSAN_TO_END));
    }
    require(cl.read(block, 101)[100] == 2);
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(Pool, OverflowIntoTheRoundingNamesBothSizesAndWhereItWasHandedOut) {
  const Result result = run([](Session& cl) {
    cl_mem block = rounded_block(cl);
    clsan_name_memory(block, "weights");
    cl.launch(with(cl.kernel("fill"), block, 1), {.global = 101});
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 400}, {"buffer_size", 400}}));
  EXPECT_THAT(result, Logs({"the live range \"weights\" at bytes 0 to 399 of the pooled buffer of 512 bytes",
                            "range \"weights\" handed out at  rounded_block  pool_test.cpp:"}));
}

TEST_P(Pool, ProofEndsWhenTheBlockIsHandedOutSmaller) {
  const Result result = run([](Session& cl) {
    cl_mem block = rounded_block(cl);
    cl_kernel fill = with(cl.kernel("fill"), block, 1);
    for (int launch = 0; launch < 300; ++launch) cl.launch(fill, {.global = 100});
    clsan_mark_live(block, 0, 396);
    cl.launch(fill, {.global = 100});
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 396}, {"launch", 301}}));
}

TEST_P(Pool, LaunchOnAFreedBlockIsAUseAfterRelease) {
  const Result result = run([](Session& cl) {
    cl_mem block = rounded_block(cl);
    cl_kernel fill = with(cl.kernel("fill"), block, 1);
    clsan_mark_free(block, 0, CLSAN_TO_END);
    cl.launch(fill);
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "use-after-release"}, {"arg_name", "out"}}),
                            Logs({"which had been freed", "range handed out at", "range freed at"})));
}

TEST_P(Pool, PointerIntoAnArenaStaysInItsOwnRange) {
  const auto poking = [](cl_long index) {
    return run([=](Session& cl) {
      auto* arena = static_cast<char*>(cl.svm(1024));
      for (size_t offset = 0; offset < 768; offset += 256) clsan_mark_live(arena + offset, 0, 256);
      cl.launch(with(cl.kernel("poke"), Svm{arena + 256}, index));
      cl.finish();
    });
  };
  EXPECT_THAT(poking(63), IsClean());
  EXPECT_THAT(poking(64), HasOnlyError({{"kind", "oob-write"}, {"offset", 256}, {"buffer_size", 256}}));
  EXPECT_THAT(poking(-1), HasOnlyError({{"kind", "oob-write"}, {"offset", -4}}));
}

TEST_P(Pool, SubBufferOfAnArenaEndsWithItsLiveBytes) {
  const Result result = run([](Session& cl) {
    const size_t step = cl.base_alignment();
    cl_mem arena = cl.buffer(4 * step);
    clsan_mark_live(arena, 0, step);
    clsan_mark_live(arena, step, 16);
    cl.launch(with(cl.kernel("fill"), cl.sub_buffer(arena, step, step), 1), {.global = 5});
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 16}, {"buffer_size", 16}}));
}

TEST_P(Pool, KernelThatLeavesAViewIsFoundUntilTheArgumentIsSetAgain) {
  const auto poking = [](cl_long index, bool sets_again) {
    return run([=](Session& cl) {
      cl_mem buffer = cl.ints(100);
      cl_kernel poke = with(cl.kernel("poke"), buffer, index);
      require(clsan_set_view(poke, 0, 40, 80));
      if (sets_again) with(poke, buffer);
      cl.launch(poke);
    });
  };
  EXPECT_THAT(poking(10, false), IsClean());
  EXPECT_THAT(poking(30, true), IsClean());
  EXPECT_THAT(poking(30, false), AllOf(HasOnlyError({{"kind", "oob-write"}, {"offset", 80}, {"buffer_size", 80}}),
                                       Logs({"a view of bytes 40 to 119 of the buffer of 400 bytes"})));
  EXPECT_THAT(poking(9, false), HasOnlyError({{"offset", -4}}));
}

TEST(Pools, UsmPointersHaveRangesAndNamesToo) {
  const Result result = run({.device = Device::generic_mock}, [](Session& cl) {
    int* arena = usm_ints(cl, UsmKind::device, 64);
    require(clsan_mark_live(arena, 0, 64) && clsan_mark_live(arena + 16, 0, 64) && clsan_name_memory(arena + 16, "b"));
    for (const cl_long index : {15, 16}) cl.launch(with(cl.kernel("poke"), UsmPointer{cl, arena + 16}, index));
    must(usm_free(cl, arena));
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}, {"offset", 64}, {"buffer_size", 64}, {"launch", 2}}),
                            Logs({"the live range \"b\" at bytes 64 to 127 of the pooled USM device allocation"})));
}

TEST(Pools, StoredPointerFollowsTheMarksOfItsBlock) {
  const Result result = run([](Session& cl) {
    void* block = cl.svm(512);
    cl_kernel follow = following(cl, cl.svm(8), block, 100);
    for (const size_t size : {404, 400}) {
      clsan_mark_live(block, 0, size);
      cl.launch(follow);
    }
    clsan_mark_free(block, 0, CLSAN_TO_END);
    cl.launch(follow);
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"kind", "use-after-release"}, {"launch", 3}}),
                            HasFinding({{"kind", "oob-write"}, {"offset", 400}, {"buffer_size", 400}, {"launch", 2}}),
                            Logs({"That memory is the live range at bytes 0 to 399", "range freed at"})));
}

TEST(Pools, StoredPointerMayLeadToTheRangeThatFollowsTheArgument) {
  const Result result = run([](Session& cl) {
    auto* arena = static_cast<char*>(cl.svm(512));
    for (const size_t offset : {0, 64}) clsan_mark_live(arena, offset, 64);
    cl.launch(following(cl, arena, arena + 64, 15));
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(Pools, RecycledRangeIsUnwrittenUntilAStoredPointerWritesIt) {
  const auto reading = [](bool writes_first) {
    return run({.mode = Mode::deep}, [=](Session& cl) {
      auto* arena = static_cast<int*>(cl.svm(512));
      void* table = cl.svm(8);
      cl.launch(with(cl.kernel("fill"), Svm{arena}, 1), {.global = 128});
      for (const size_t offset : {0, 64}) clsan_mark_live(arena, offset, 64);
      clsan_mark_unwritten(arena, 64, 64);
      cl.launch(following(cl, table, arena + 16, 0, !writes_first));
      if (writes_first) cl.launch(with(cl.kernel("increment"), Svm{arena + 16}));
      cl.finish();
    });
  };
  EXPECT_THAT(reading(true), IsClean());
  EXPECT_THAT(reading(false), HasOnlyError({{"kind", "uninit-read"}, {"offset", 64}, {"hint", Mentions({"pool"})}}));
}

TEST(Pools, WriteThatLeavesAToleratedViewIsAWarningAndInitialises) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_mem buffer = cl.buffer(64);
    cl_kernel fill = with(cl.kernel("fill"), buffer, 1);
    require(clsan_tolerate_views() && clsan_set_view(fill, 0, 0, 32));
    cl_event gate = cl.user_event();
    cl.launch(fill, {.global = 16, .after = gate});
    cl.launch(with(cl.kernel("increment"), buffer), {.global = 16});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    require(cl.read(buffer, 16)[15] == 2);
  });
  EXPECT_THAT(result, AllOf(HasFindings(1), HasFinding({{"kind", "oob-write"}, {"severity", "warning"}}),
                            HasNote({{"gap", "no-init-bits"}})));
}

TEST(Pools, LeanTwinKnowsTheLiveSize) {
  const Result result = run_on_a_gpu([](Session& cl) {
    const char* source = "kernel void k(int armed, global int* g) { g[99 + armed] = 1; }";
    launch_until_lean_and_once_more(cl, with(cl.kernel("k", source), 0, rounded_block(cl)), {64, 64}, 1);
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}, {"buffer_size", 400}}), Logs({"lean twin"})));
}

TEST(Pools, TransferIntoTheRoundingIsReportedAndGoesAhead) {
  const Result result = run([](Session& cl) {
    cl_mem block = rounded_block(cl);
    must(read_bytes(cl, block, 0, 400));
    must(read_bytes(cl, block, 8, 400));
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "transfer-bounds"}, {"offset", 8}}),
                            Logs({"byte 400 is not live", "handed out 400 bytes, from byte 0"})));
}

TEST(Pools, FreeingPartOfAnUnmarkedBufferLeavesTheRestLive) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    clsan_mark_free(buffer, 100, 100);
    must(read_bytes(cl, buffer, 0, 100));
    must(read_bytes(cl, buffer, 200, 200));
    const std::array<size_t, 3> origin{};
    const std::array<size_t, 3> rows{100, 2, 1};
    std::array<char, 200> bytes{};
    must(clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, origin.data(), origin.data(), rows.data(), 200, 0, 100, 0,
                                 bytes.data(), 0, nullptr, nullptr));
    cl.launch(with(cl.kernel("poke"), buffer, cl_long{99}));
    must(read_bytes(cl, buffer, 120, 4));
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "use-after-release"}, {"offset", 120}}),
                            HasNote({{"gap", "several-live-ranges"}})));
}

TEST(Pools, RecycledBlockIsUnwrittenOnlyForLaterCommands) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_mem block = rounded_block(cl);
    cl_kernel increment = with(cl.kernel("increment"), block);
    cl_event gate = cl.user_event();
    cl.launch(with(cl.kernel("fill"), block, 1), {.global = 100, .after = gate});
    cl.launch(increment, {.global = 100});
    clsan_mark_live(block, 0, 360);
    clsan_mark_unwritten(block, 0, 360);
    cl.launch(increment, {.global = 90});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "uninit-read"}, {"launch", 3}, {"hint", Mentions({"pool"})}}));
}

TEST(Pools, RecycledPartOfAnArenaIsUnwrittenAndItsNeighboursAreNot) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    auto* arena = static_cast<int*>(cl.svm(1024));
    cl_kernel fill = cl.kernel("fill");
    cl_kernel increment = cl.kernel("increment");
    cl.launch(with(fill, Svm{arena}, 1), {.global = 256});
    for (size_t first = 0; first < 33; first += 11) clsan_mark_live(arena + first, 0, 44);
    cl.launch(with(increment, Svm{arena + 11}), {.global = 11});
    clsan_mark_unwritten(arena + 11, 0, 44);
    for (const size_t first : {0, 22}) cl.launch(with(increment, Svm{arena + first}), {.global = 11});
    cl.launch(with(fill, Svm{arena + 11}, 1), {.global = 10});
    cl.launch(with(increment, Svm{arena + 11}), {.global = 11});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "uninit-read"}, {"launch", 6}, {"offset", 40}, {"count", 1}}));
}

TEST(Pools, TwoViewsOfOneBufferRaceOnlyWhereTheyOverlap) {
  const auto copying_to = [](size_t first) {
    return run({.mode = Mode::deep}, [=](Session& cl) {
      auto* arena = static_cast<int*>(cl.svm(256));
      cl.launch(with(cl.kernel("fill"), Svm{arena}, 1), {.global = 64});
      cl_kernel copy = with(cl.kernel("copy"), Svm{arena + 4}, Svm{arena + first});
      require(clsan_set_view(copy, 0, 0, 32) && clsan_set_view(copy, 1, -4, 36));
      cl.launch(copy, {.global = 8});
      cl.finish();
    });
  };
  EXPECT_THAT(copying_to(12), IsClean());
  EXPECT_THAT(copying_to(11), HasOnlyError({{"kind", "data-race"}}));
}

TEST(Pools, NameOfABufferIsUsedByReportsOfAnyKind) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(4);
    clsan_name_memory(buffer, "cells\n");
    cl.launch(with(cl.kernel("poke"), buffer, cl_long{4}));
    read_bytes(cl, buffer, 0, 20);
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), Logs({"= buffer \"cells\\x0a\" of 16 bytes"}),
                            HasFinding({{"kind", "transfer-bounds"}, {"stacks", Mentions({"cells"})}})));
}

TEST(Pools, WrongCallsDrawNotesAndChangeNothing) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(4);
    cl_kernel fill = with(cl.kernel("fill"), buffer, 1);
    cl_mem gone = cl.ints(4);
    cl.release(gone);
    require(!clsan_mark_live(gone, 0, 4) && !clsan_mark_free(nullptr, 0, 4) && !clsan_name_memory(&buffer, "a"));
    require(!clsan_mark_live(buffer, 8, 9) && !clsan_mark_free(buffer, ~size_t{0}, 2));
    require(!clsan_set_view(buffer, 0, 0, 4) && !clsan_set_view(fill, 1, 0, 4) && !clsan_set_view(fill, 7, 0, 4));
    require(!clsan_set_view(fill, 0, -4, 8) && !clsan_set_element_type(fill, 0, "real"));
    cl.launch(fill, {.global = 4});
  });
  EXPECT_THAT(result, AllOf(IsClean(), Logs({"its memory has been released", "neither a cl_mem nor a pointer",
                                             "9 bytes from byte 8 do not lie in the buffer of 16 bytes",
                                             "value (argument 1) of kernel fill is not set to a buffer"})));
  EXPECT_EQ(result.notes.size(), 10);
}

}  // namespace
}  // namespace clsan::testing
