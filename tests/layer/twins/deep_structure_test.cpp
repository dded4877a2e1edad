// A kernel whose accesses follow a buffer that it only reads is trusted for as long as that buffer stays the same.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "harness/repeats.h"

namespace clsan::testing {
namespace {

// It is correct while `in` has zeros, and races once that has ones.
constexpr const char* kScatter = "out[id >> in[id]] = id;";
constexpr std::array kOnes{1, 1, 1, 1, 1, 1, 1, 1};

ResultMatcher RacesAt(int launch, int trusted) {
  return AllOf(HasFinding({{"kind", "data-race"}, {"launch", launch}}), Trusts(trusted));
}

class DeepStructure : public RepeatTest {
 protected:
  /// `change` puts ones in `in`.
  static Result run_after(const std::function<void(Session&, cl_mem in)>& change) {
    const auto late = [&](Session& cl, const Shift& shift) {
      cl.finish();
      change(cl, shift.in);
      cl.launch(shift.kernel, kEight);
    };
    return run_then(late, shift_with(kScatter).c_str());
  }

  /// For a structure that may change with no command that names it. `prepare` gives the argument and that change.
  template <typename Prepare>
  static Result run_with(Prepare prepare) {
    return run_deep([&](Session& cl) {
      const Shift shift{cl, shift_with(kScatter).c_str()};
      const auto [in, change] = prepare(cl);
      with(shift.kernel, shift.weight, shift.out, in, 0, 1);
      repeat(cl, [&](int /*step*/) { cl.launch(shift.kernel, kEight); });
      cl.finish();
      change();
      cl.launch(shift.kernel, kEight);
      cl.finish();
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, DeepStructure, each_device(), device_name);

TEST_P(DeepStructure, StaysTrustedWhileItIsOnlyRead) {
  const auto read = [](Session& cl, cl_mem in) {
    cl_mem other = cl.ints(8);
    must(copy(cl.queue, in, other, kBytes));
    cl.unmap(in, cl.map(in, 0, kBytes, CL_MAP_READ));
    cl.launch(
        with(cl.kernel("take", "kernel void take(global int* to, global int* from) { *to = *from; }"), other, in));
  };
  EXPECT_THAT(run_after(read), AllOf(IsClean(), Trusts(kTrusted + 1)));
}

TEST_P(DeepStructure, ChangesWithAWrite) {
  const auto write = [](Session& cl, cl_mem in) {
    must(clEnqueueWriteBuffer(cl.queue, in, CL_FALSE, 0, kBytes, kOnes.data(), 0, nullptr, nullptr));
  };
  EXPECT_THAT(run_after(write), RacesAt(kSteps + 1, kTrusted));
}

TEST_P(DeepStructure, ChangesWithAWriteThatIsStillBlockingAnotherThread) {
  const auto late = [](Session& cl, const Shift& shift) {
    cl.need(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL);
    static std::atomic<bool> is_writing{false};
    static std::atomic<bool> is_launched{false};
    const auto hold_queue = [](void*) { is_launched.wait(false); };
    must(clEnqueueNativeKernel(cl.queue, hold_queue, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
    const std::jthread writer{[&] {
      is_writing = true;
      must(clEnqueueWriteBuffer(cl.queue, shift.in, CL_TRUE, 0, kBytes, kOnes.data(), 0, nullptr, nullptr));
    }};
    while (!is_writing) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds{500});  // Nothing shows when the write is in the queue.
    cl.launch(shift.kernel, kEight);
    is_launched = true;
    is_launched.notify_all();
  };
  EXPECT_THAT(run_then(late, shift_with(kScatter).c_str()), RacesAt(kSteps + 1, kTrusted));
}

TEST_P(DeepStructure, ChangesWithACopyToAPartInAnotherQueue) {
  const auto write = [](Session& cl, cl_mem in) {
    std::array ones = kOnes;
    cl_command_queue other = cl.new_queue();
    must(copy(other, cl.buffer(kBytes, CL_MEM_COPY_HOST_PTR, ones.data()), cl.sub_buffer(in, 0, kBytes), kBytes));
    must(clFinish(other));
  };
  EXPECT_THAT(run_after(write), RacesAt(kSteps + 1, kTrusted));
}

TEST_P(DeepStructure, ChangesWithAMapForWriting) {
  const auto write = [](Session& cl, cl_mem in) {
    char* const mapped = cl.map(in, 0, kBytes, CL_MAP_WRITE);
    std::ranges::copy(kOnes, reinterpret_cast<int*>(mapped));
    cl.unmap(in, mapped);
  };
  EXPECT_THAT(run_after(write), RacesAt(kSteps + 1, kTrusted));
}

TEST_P(DeepStructure, ChangesWithALaunch) {
  const auto write = [](Session& cl, cl_mem in) { cl.launch(with(cl.kernel("fill"), in, 1), {.global = 8}); };
  EXPECT_THAT(run_after(write), RacesAt(kSteps + 2, kTrusted));
}

TEST_P(DeepStructure, IsAnotherInAnotherBuffer) {
  const auto late = [](Session& cl, const Shift& shift) {
    std::array ones = kOnes;
    cl_mem other = cl.buffer(kBytes, CL_MEM_COPY_HOST_PTR, ones.data());
    cl.launch(with(shift.kernel, shift.weight, shift.out, other), kEight);
  };
  EXPECT_THAT(run_then(late, shift_with(kScatter).c_str()), RacesAt(kSteps + 1, kTrusted));
}

TEST_P(DeepStructure, ChangesThroughAnAddressThatAKernelHasKept) {
  const auto prepare = [](Session& cl) {
    cl_program program = cl.program(R"(
      kernel void keep(global ulong* address, global int* in) { *address = (ulong)in; }
      kernel void set(global ulong* address) { ((global int*)*address)[get_global_id(0)] = 1; })");
    const auto kernel = [&](const char* name) { return cl.own(make(clCreateKernel, program, name), clReleaseKernel); };
    cl_mem in = cl.ints(8);
    cl_mem address = cl.ints(2);
    cl.launch(with(kernel("keep"), address, in));
    return std::pair{in, [&cl, set = with(kernel("set"), address)] { cl.launch(set, {.global = 8}); }};
  };
  EXPECT_THAT(run_with(prepare), RacesAt(kSteps + 3, kTrusted));
}

TEST_P(DeepStructure, IsNotTrustedUnderAnImage) {
  if (GetParam() != Device::any) skip("The mock cannot make an image from a sub-buffer.");
  const auto prepare = [](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    cl_image_desc row{CL_MEM_OBJECT_IMAGE1D_BUFFER, 2};
    row.buffer = cl.ints(8);
    cl_kernel set = cl.kernel("set", R"(
      kernel void set(write_only image1d_buffer_t row) { write_imagei(row, (int)get_global_id(0), (int4)1); })");
    with(set, cl.image({CL_RGBA, CL_SIGNED_INT32}, row));
    return std::pair{row.buffer, [&cl, set] { cl.launch(set, {.global = 2}); }};
  };
  EXPECT_THAT(run_with(prepare), RacesAt(kSteps + 2, 0));
}

TEST_P(DeepStructure, IsNotTrustedInTheHostsMemory) {
  alignas(4096) static std::array<int, 8> host;
  const auto prepare = [](Session& cl) {
    return std::pair{cl.buffer(kBytes, CL_MEM_USE_HOST_PTR, host.data()), [] {}};
  };
  EXPECT_THAT(run_with(prepare), AllOf(IsClean(), Trusts(0)));
}

TEST_P(DeepStructure, IsNotTrustedInSvm) {
  const auto prepare = [](Session& cl) {
    void* const block = cl.svm(kBytes);
    const int zero = 0;
    must(clEnqueueSVMMemFill(cl.queue, block, &zero, sizeof zero, kBytes, 0, nullptr, nullptr));
    return std::pair{Svm{block}, [] {}};
  };
  EXPECT_THAT(run_with(prepare), AllOf(IsClean(), Trusts(0)));
}

TEST_P(DeepStructure, IsNotTrustedIfAnotherArgumentWritesIt) {
  const Result result = run_deep([](Session& cl) {
    const Shift shift{cl, shift_with("out[id] = in[id] ? ballast[0] : 0;").c_str()};
    repeat(cl, [&](int /*step*/) { cl.launch(with(shift.kernel, shift.weight, shift.in, shift.in, 0, 1), kEight); });
  });
  EXPECT_THAT(result, AllOf(IsClean(), Trusts(0)));
}

TEST_P(DeepStructure, MayDecideABarrier) {
  const std::string source = shift_with("if (in[id] * lane == 0) barrier(CLK_LOCAL_MEM_FENCE); out[id] = 0;");
  EXPECT_THAT(run_then(with_other_data, source.c_str()), FindsLate("barrier-divergence"));
}

TEST_P(DeepStructure, MayDiscardUnwrittenLocalMemory) {
  const std::string source = shift_with("tile[lane] = 0; int far = tile[lane + 4]; out[id] = in[id] ? far : 0;");
  EXPECT_THAT(run_then(with_other_data, source.c_str()), FindsLate("uninit-read"));
}

TEST_P(DeepStructure, IsNoneIfTheKernelsOwnOutputDecides) {
  const auto late = [](Session& cl, const Shift& shift) {
    must(clEnqueueWriteBuffer(cl.queue, shift.out, CL_FALSE, 0, kBytes, kOnes.data(), 0, nullptr, nullptr));
    cl.launch(shift.kernel, kEight);
  };
  EXPECT_THAT(run_then(late, shift_with("if (out[id]) ballast[0] = id; out[id] = 0;").c_str()), RacesAt(kSteps + 1, 0));
}

}  // namespace
}  // namespace clsan::testing
