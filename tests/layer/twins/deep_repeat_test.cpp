// A launch that can only repeat a clean one needs no deep twin. Most of these tests let a kernel get that far, and then
// change one thing that brings a fault.

#include <clsan.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "harness/harness.h"
#include "harness/marks.h"
#include "harness/repeats.h"
#include "harness/slow_compiler.h"

namespace clsan::testing {
namespace {

class DeepRepeat : public RepeatTest {};
INSTANTIATE_TEST_SUITE_P(, DeepRepeat, each_device(), device_name);

TEST_P(DeepRepeat, IsTrustedWhateverTheScalarsThatOnlyFeedArithmetic) {
  const auto program = [](Session& cl) {
    const Shift shift{cl};
    repeat(cl, [&](int step) { cl.launch(shift.as_usual(step), kEight); });
    require(cl.read(shift.out, 8)[3] == kSteps - 1 + 3);
  };
  const Result result = run_deep(program);
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Trusts(kTrusted), HasSummary({{"fallbacks", kAbsent}})));
  EXPECT_THAT(result.notes, ::testing::IsEmpty());
  EXPECT_THAT(run_deep(program, {"trust-repeats=0"}), AllOf(IsClean(), Trusts(0)));
}

TEST_P(DeepRepeat, IsTrustedWithNewKernelObjectsAndBuffersThatTakeTurns) {
  const Result result = run_deep([](Session& cl) {
    cl_program program = cl.program(kShift);
    cl_mem weight = ballast(cl);
    const std::array buffers{cl.ints(8), cl.buffer(kBytes)};
    repeat(cl, [&](int step) {
      cl_kernel kernel = make(clCreateKernel, program, "shift");
      cl.launch(with(kernel, weight, buffers.at(1 - step % 2), buffers.at(step % 2), 0, 1), kEight);
      must(clReleaseKernel(kernel));
    });
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(kTrusted)));
}

TEST_P(DeepRepeat, IsTrustedInAnOutOfOrderQueue) {
  const Result result = run_deep([](Session& cl) {
    const Shift shift{cl};
    cl.finish();
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem out = cl.buffer(kBytes);
    repeat(cl, [&](int /*step*/) {
      cl.launch(with(shift.kernel, shift.weight, out, shift.in, 0, 1), {.global = 8, .local = 4, .queue = queue});
      must(clFinish(queue));
    });
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(kTrusted)));
}

TEST_P(DeepRepeat, RunsTheDeepTwinAgainNowAndThen) {
  const Result result = run_deep([](Session& cl) {
    const Shift shift{cl};
    repeat(cl, [&](int /*step*/) { cl.launch(shift.as_usual(), kEight); }, 70);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(70 - 32 - 1)));
}

TEST_P(DeepRepeat, EndsWithAnotherScalar) {
  const auto late = [](Session& cl, const Shift& shift) {
    cl.launch(with(shift.kernel, shift.weight, shift.out, shift.in, 0, 2), kEight);
  };
  EXPECT_THAT(run_then(late), FindsLate("data-race"));
}

TEST_P(DeepRepeat, EndsWithAnotherSize) {
  const auto late = [](Session& cl, const Shift& shift) { cl.launch(shift.kernel, {.global = 12, .local = 4}); };
  EXPECT_THAT(run_then(late), FindsLate("data-race"));
}

TEST_P(DeepRepeat, EndsWhenArgumentsComeToAlias) {
  const auto late = [](Session& cl, const Shift& shift) {
    cl.launch(with(shift.kernel, shift.weight, shift.in, shift.in), kEight);
  };
  EXPECT_THAT(run_then(late), AllOf(HasFinding({{"kind", "data-race"}, {"launch", kSteps + 1}}), Trusts(kTrusted)));
}

TEST_P(DeepRepeat, EndsWithABufferThatIsNotWhollyWritten) {
  const auto late = [](Session& cl, const Shift& shift) {
    cl_mem fresh = cl.buffer(kBytes);
    must(copy(cl.queue, shift.in, fresh, kBytes - sizeof(int)));
    cl.launch(with(shift.kernel, shift.weight, shift.out, fresh), kEight);
  };
  EXPECT_THAT(run_then(late), FindsLate("uninit-read"));
}

TEST_P(DeepRepeat, EndsWithACopyFromUnwrittenBytes) {
  const auto late = [](Session& cl, const Shift& shift) {
    must(copy(cl.queue, cl.buffer(kBytes), shift.in, sizeof(int)));
    cl.launch(shift.kernel, kEight);
  };
  EXPECT_THAT(run_then(late), FindsLate("uninit-read"));
}

TEST_P(DeepRepeat, EndsWithAMarkOfAPool) {
  for (const size_t size : {sizeof(int), kBytes}) {
    const auto late = [&](Session& cl, const Shift& shift) {
      require(clsan_mark_unwritten(shift.in, 0, size));
      cl.launch(shift.kernel, kEight);
    };
    EXPECT_THAT(run_then(late), FindsLate("uninit-read"));
  }
}

TEST_P(DeepRepeat, IsNotTrustedWhileALaterCopyMayOvertakeIt) {
  const Result result = run_deep([](Session& cl) {
    const Shift shift{cl};
    cl_mem in = cl.buffer(kBytes);
    cl.launch(with(shift.kernel, shift.weight, in, shift.in, 0, 1), kEight);
    repeat(cl, [&](int /*step*/) { cl.launch(with(shift.kernel, shift.weight, shift.out, in), kEight); }, kSteps - 1);
    cl.finish();
    cl_event go = cl.user_event();
    cl.launch(shift.kernel, {.global = 8, .local = 4, .after = go});
    cl_command_queue other = cl.new_queue();
    must(copy(other, cl.buffer(kBytes), in, sizeof(int)));
    must(clFinish(other));
    must(clSetUserEventStatus(go, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, FindsLate("uninit-read"));
}

TEST_P(DeepRepeat, MarksJustTheBytesThatItWritesInANewBuffer) {
  const Result result = run_deep([](Session& cl) {
    const Shift shift{cl};
    cl_mem last = nullptr;
    repeat(cl, [&](int /*step*/) {
      last = cl.buffer(2 * kBytes);
      cl.launch(with(shift.kernel, shift.weight, last, shift.in, 0, 1), kEight);
    });
    cl_kernel take = cl.kernel("take", "kernel void take(global int* to, global int* from, int i) { *to = from[i]; }");
    for (const int index : {0, 7, 8}) cl.launch(with(take, shift.out, last, index));
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(FindsLate("uninit-read", kSteps + 3), HasFinding({{"offset", 32}})));
}

TEST_P(DeepRepeat, FollowsAnotherThroughANewBufferThatIsPartlyWritten) {
  const Result result = run_deep([](Session& cl) {
    const Shift first{cl};
    const Shift second{cl};
    const auto consume = [&](cl_mem from) {
      cl.launch(with(second.kernel, second.weight, second.out, from, 0, 1), kEight);
    };
    repeat(cl, [&](int /*step*/) {
      cl_mem between = cl.buffer(2 * kBytes);
      cl.launch(with(first.kernel, first.weight, between, first.in, 0, 1), kEight);
      consume(between);
      cl.release(between);
    });
    consume(cl.buffer(2 * kBytes));
    cl.finish();
  });
  EXPECT_THAT(result, FindsLate("uninit-read", 2 * kSteps + 1, 2 * kTrusted));
}

TEST_P(DeepRepeat, IsTrustedAgainOneKernelAfterAScatter) {
  const Result result = run_deep([](Session& cl) {
    const Shift first{cl};
    const Shift second{cl};
    cl_kernel scatter = cl.kernel("scatter", R"(
      kernel void scatter(global int* out, global int* in) {
        if (in[0]) in[1] = 0;
        out[get_global_id(0) + in[0]] = 0;
      })");
    repeat(cl, [&](int /*step*/) {
      cl_mem scattered = cl.buffer(kBytes);
      cl_mem between = cl.buffer(kBytes);
      cl.launch(with(scatter, scattered, first.in), kEight);
      cl.launch(with(first.kernel, first.weight, between, scattered, 0, 1), kEight);
      cl.launch(with(second.kernel, second.weight, second.out, between, 0, 1), kEight);
    });
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(kTrusted)));
}

TEST_P(DeepRepeat, NeverFollowsALaunchWhoseFindingWasSuppressed) {
  const TempFolder folder;
  std::ofstream{folder.path() / "rules"} << "kind=data-race kernel=shift\n";
  const auto program = [](Session& cl) {
    const Shift shift{cl};
    repeat(cl, [&](int /*step*/) { cl.launch(with(shift.kernel, shift.weight, shift.out, shift.in, 0, 2), kEight); });
  };
  EXPECT_THAT(run_deep(program, {"suppressions=" + (folder.path() / "rules").string()}),
              AllOf(HasFindings(0), HasSummary({{"suppressed", 1}}), Trusts(0)));
}

TEST_P(DeepRepeat, WhoseDataDiscardsValuesFromBuffersNeedsThemWritten) {
  const std::string source = shift_with("out[id] = in[id] * ballast[id];");
  EXPECT_THAT(run_then(with_other_data, source.c_str()), AllOf(IsClean(), Trusts(kTrusted + 1)));
  const Result unwritten = run_deep([&](Session& cl) {
    Shift shift{cl, source.c_str()};
    shift.weight = cl.buffer(size_t{1} << 21);
    repeat(cl, [&](int /*step*/) { cl.launch(shift.as_usual(), kEight); });
    with_other_data(cl, shift);
    cl.finish();
  });
  EXPECT_THAT(unwritten, FindsLate("uninit-read", kSteps + 1, 0));
}

TEST_P(DeepRepeat, EndsWithOtherGroupsOrAnotherBitOfTheStep) {
  const std::string source = shift_with(R"(
    tile[lane % 4] = id;
    if (add % 2 == 0 || lane > 0) barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = tile[(lane + 1) % 4];)");
  const auto run_until = [&](const Launch& last, int last_step) {
    return run_deep([&](Session& cl) {
      const Shift shift{cl, source.c_str()};
      repeat(cl, [&](int step) { cl.launch(shift.as_usual(2 * step), kEight); });
      cl.launch(shift.as_usual(last_step), last);
      cl.finish();
    });
  };
  EXPECT_THAT(run_until({.global = 8, .local = 8}, 0), FindsLate("data-race"));
  EXPECT_THAT(run_until(kEight, 1), FindsLate("barrier-divergence"));
}

// On a GPU, such pointers rule a lean twin out.
TEST_P(DeepRepeat, EndsWhenPointersIntoOneAllocationComeToOverlap) {
  const std::string source = shift_with("out[id] = id / (1 - in[id]);");
  const Result result = run_deep([&](Session& cl) {
    const Shift shift{cl, source.c_str()};
    int* const block = static_cast<int*>(cl.svm(2 * kBytes));
    const int zero = 0;
    must(clEnqueueSVMMemFill(cl.queue, block, &zero, sizeof zero, 2 * kBytes, 0, nullptr, nullptr));
    const auto write_at = [&](int at) {
      cl.launch(with(shift.kernel, shift.weight, Svm{block + at}, Svm{block}, 0, 1), kEight);
    };
    repeat(cl, [&](int /*step*/) { write_at(8); });
    write_at(7);
    cl.finish();
  });
  EXPECT_THAT(result, FindsLate("data-race"));
}

TEST_P(DeepRepeat, StillHasItsDivisorsChecked) {
  const std::string source = shift_with("out[id] = 5 / (1 - in[id]);");
  EXPECT_THAT(run_then(with_other_data, source.c_str()),
              AllOf(HasOnlyWarning({{"kind", "divide-by-zero"}, {"launch", kSteps + 1}}), Trusts(kTrusted + 1)));
}

class DeepRepeatOnAGpu : public ::testing::Test {
 protected:
  Result run_steps(const std::string& source, int steps, const std::string& option = "early-proofs=0") {
    const Conditions conditions{
        .device = Device::nvidia_mock, .mode = Mode::deep, .options = {option, "keep-twins=" + twins_.path().string()}};
    return run(conditions, [&](Session& cl) {
      const Shift shift{cl, source.c_str()};
      repeat(cl, [&](int /*step*/) { cl.launch(shift.as_usual(), kEight); }, steps);
    });
  }

  /// Whether each twin that was built is deep.
  [[nodiscard]] std::vector<bool> depths() const {
    std::vector<bool> all;
    for (const auto& entry : std::filesystem::directory_iterator(twins_.path())) {
      all.push_back(read_file(entry).find("CLSAN_DEEP 1") != std::string::npos);
    }
    return all;
  }

  // Its divisor keeps it from being proven.
  const std::string unprovable_ = shift_with("out[id] = 5 / (1 - in[id]);");

 private:
  TempFolder twins_;
};

TEST_F(DeepRepeatOnAGpu, CausesNoBuildIfItIsRare) {
  EXPECT_THAT(run_steps(unprovable_, 30), AllOf(IsClean(), Trusts(0)));
  EXPECT_THAT(depths(), ::testing::ElementsAre(true));
}

TEST_F(DeepRepeatOnAGpu, GetsALeanTwinInPlaceOfABusyDeepOne) {
  EXPECT_THAT(run_steps(unprovable_, 70), AllOf(IsClean(), Trusts(70 - 32 - 1)));
  EXPECT_THAT(depths(), ::testing::UnorderedElementsAre(true, false));
}

TEST_F(DeepRepeatOnAGpu, GetsItsLeanTwinSoonerIfItIsLarge) {
  const Result result = run({.device = Device::nvidia_mock, .mode = Mode::deep}, [&](Session& cl) {
    Shift shift{cl, unprovable_.c_str()};
    shift.weight = cl.ints(size_t{1} << 23);
    repeat(cl, [&](int /*step*/) { cl.launch(shift.as_usual(), kEight); }, 15);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(15 - 8)));
}

TEST_F(DeepRepeatOnAGpu, IsProvenFromItsThirdLaunchWithNoBuild) {
  EXPECT_THAT(run_steps(shift_with("out[id] = in[id];"), kSteps, "early-proofs=1"),
              AllOf(IsClean(), Trusts(kSteps - 4)));
  EXPECT_THAT(depths(), ::testing::ElementsAre(true));
}

TEST_F(DeepRepeatOnAGpu, StaysInTheDeepTwinWhileTheCheaperOneIsBuilt) {
  Conditions conditions = above_slow_compiler({{"HELD_TWIN", "2"}});
  conditions.mode = Mode::deep;
  const Result result = run(conditions, [&](Session& cl) {
    const Shift shift{cl, unprovable_.c_str()};
    repeat(cl, [&](int /*step*/) { cl.launch(shift.as_usual(), kEight); });
    cl.finish();
    await_file("begun-2");
    require(!std::filesystem::exists("ended-2"));
    std::ofstream{"go"}.flush();
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Trusts(0)));
}

TEST_F(DeepRepeatOnAGpu, IsTrustedThoughTheHostNeverWaits) {
  const Result result = run({.device = Device::nvidia_mock, .mode = Mode::deep}, [](Session& cl) {
    const Shift shift{cl};
    for (int step = 0; step < 2; ++step) cl.launch(shift.as_usual(), kEight);
    // A callback tells how far the device is, and makes clsan collect nothing.
    static std::atomic<bool> is_reached{false};
    cl_event marker = nullptr;
    must(clEnqueueMarkerWithWaitList(cl.queue, 0, nullptr, &marker));
    must(clSetEventCallback(
        cl.own(marker, clReleaseEvent), CL_COMPLETE, [](cl_event, cl_int, void*) { is_reached = true; }, nullptr));
    must(clFlush(cl.queue));
    while (!is_reached) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    for (int step = 2; step < kSteps; ++step) cl.launch(shift.kernel, kEight);
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(kTrusted)));
}

}  // namespace
}  // namespace clsan::testing
