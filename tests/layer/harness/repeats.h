#pragma once

#include "harness/harness.h"

/// For the tests of trusted repeats: a small kernel, and ways to launch it until it is trusted.
namespace clsan::testing {

// Each kernel's `ballast` makes its launches count as enough work on a CPU.
inline constexpr const char* kShift = R"(
  kernel void shift(global int* ballast, global int* out, global const int* in, int add, int stride) {
    const int id = get_global_id(0);
    const int next = in[(id + 1) % 8];
    out[id * stride % 8] = next + id + add;
  })";
inline constexpr Launch kEight{.global = 8, .local = 4};
inline constexpr size_t kBytes = 8 * sizeof(int);
inline constexpr int kSteps = 40;
// The first launch repeats nothing, and the 32nd that does is the first to be trusted.
inline constexpr int kTrusted = kSteps - 32;

inline cl_mem ballast(Session& cl) { return cl.ints(size_t{1} << 19); }

inline void repeat(Session& cl, const std::function<void(int step)>& launch, int steps = kSteps) {
  for (int step = 0; step < steps; ++step) {
    launch(step);
    if (step < 8) cl.finish();
  }
}

inline cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t size, cl_event after = nullptr) {
  return clEnqueueCopyBuffer(queue, from, to, 0, 0, size, after ? 1 : 0, after ? &after : nullptr, nullptr);
}

inline ResultMatcher Trusts(int launches) {
  return HasSummary({launches > 0 ? Field{"launches_trusted", launches} : Field{"launches_trusted", kAbsent}});
}

inline ResultMatcher FindsLate(const char* kind, int launch = kSteps + 1, int trusted = kTrusted) {
  return AllOf(HasOnlyError({{"kind", kind}, {"launch", launch}}), Trusts(trusted));
}

struct Shift {
  explicit Shift(Session& cl, const char* source = kShift)
      : kernel(cl.kernel("shift", source)), weight(ballast(cl)), out(cl.ints(8)), in(cl.ints(8)) {}

  [[nodiscard]] cl_kernel as_usual(int add = 0) const { return with(kernel, weight, out, in, add, 1); }

  cl_kernel kernel;
  cl_mem weight;
  cl_mem out;
  cl_mem in;
};

// The late launch has a 1 in place of each 0 of its input.
inline void with_other_data(Session& cl, const Shift& shift) {
  const int one = 1;
  must(clEnqueueFillBuffer(cl.queue, shift.in, &one, sizeof one, 0, kBytes, 0, nullptr, nullptr));
  cl.launch(shift.kernel, kEight);
}

inline std::string shift_with(const std::string& body) {
  return "kernel void shift(global int* ballast, global int* out, global const int* in, int add, int stride) {"
         "  local int tile[8]; const int id = get_global_id(0), lane = get_local_id(0);" +
         body + "}";
}

class RepeatTest : public OnEachDevice {
 protected:
  static Result run_deep(const Program& program, std::vector<std::string> options = {}) {
    return run({.mode = Mode::deep, .options = std::move(options)}, program);
  }

  /// `late` comes once the kernel's launches are trusted.
  static Result run_then(const std::function<void(Session&, const Shift&)>& late, const char* source = kShift) {
    return run_deep([&](Session& cl) {
      const Shift shift{cl, source};
      repeat(cl, [&](int /*step*/) { cl.launch(shift.as_usual(), kEight); });
      late(cl, shift);
      cl.finish();
    });
  }
};

}  // namespace clsan::testing
