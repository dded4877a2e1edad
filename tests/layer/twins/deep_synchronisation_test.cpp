// Which races are proven in a kernel that has atomics and fences.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr const char* kHelpers = R"(
  #define SCOPE memory_scope_device
  int take(volatile global atomic_int* at, memory_order order) { return atomic_fetch_add_explicit(at, 1, order, SCOPE); }
  int count(volatile global atomic_int* at) { return atomic_fetch_add_explicit(at, 1, memory_order_relaxed, SCOPE); }
  void publish(void) { atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, SCOPE); }
  void receive(void) { atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, SCOPE); }
  int atoms(global int* at) { return 1; }
  void my_mem_fence(void) {}
)";

/// Two groups each write a cell and then run `arrival`, which returns unless the group is to read both cells.
Result run_last_group(const std::string& arrival) {
  const std::string source = std::string(kHelpers) + R"(kernel void k(global int* g) {
      volatile global atomic_int* at = (volatile global atomic_int*)g;
      g[1 + get_group_id(0)] = 1;)" +
                             arrival + "g[3 + get_group_id(0)] = g[1] + g[2]; }";
  return run({.mode = Mode::deep}, [&](Session& cl) {
    cl_kernel kernel = cl.own(make(clCreateKernel, cl.program(source.c_str(), "-cl-std=CL3.0"), "k"), clReleaseKernel);
    cl.launch(with(kernel, cl.ints(5)), {.global = 2, .local = 1});
    cl.finish();
  });
}

TEST(DeepSynchronisation, AReleaseAndAnAcquireLeaveOnlyWarnings) {
  for (const char* arrival : {
           "if (atomic_fetch_add_explicit(at, 1, memory_order_acq_rel, SCOPE) < 1) return;",
           "if (!atomic_exchange_explicit(at, 1, memory_order_acq_rel, SCOPE)) return;",
           "if (take(at, memory_order_acq_rel) < 1) return;",
           "if (atomic_fetch_add_explicit(at, 1, memory_order_release, SCOPE) < 1) return; receive();",
           "publish(); if (count(at) < 1) return; receive();",
       }) {
    const Result result = run_last_group(arrival);
    EXPECT_THAT(result, ExitsWith(0)) << arrival;
    EXPECT_THAT(result.findings, ::testing::Not(::testing::IsEmpty())) << arrival;
  }
}

TEST(DeepSynchronisation, AtomicsThatOrderNothingLeaveErrors) {
  for (const char* arrival : {
           "if (count(at) < 1) return;",
           "if (atomic_fetch_add_explicit(at, 1, memory_order_release, SCOPE) < 1) return;",
           "atomic_fetch_add_explicit(at, 1, memory_order_acq_rel, SCOPE);",
           "my_mem_fence(); if (atoms(g) == 0) return;",
       }) {
    const Result result = run_last_group(arrival);
    EXPECT_THAT(result, ExitsWith(kErrorExitCode)) << arrival;
    for (Record finding : result.findings) EXPECT_EQ(finding["kind"], "data-race") << arrival;
  }
}

}  // namespace
}  // namespace clsan::testing
