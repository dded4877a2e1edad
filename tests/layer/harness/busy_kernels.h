#pragma once

#include "harness/matchers.h"
#include "harness/run.h"

/// For the tests of what a busy kernel's own twin finds: a lean one, or a deep one with its shortcuts in line.
namespace clsan::testing {

inline constexpr int kLaunchesUntilLean = 40;

/// On the mock, unless the tests have been pointed at a platform.
Result run_on_a_gpu(const Program& program, std::vector<std::string> options = {}, Mode mode = Mode::precise);

/// The kernel's first argument says whether it is to fault. It is 0 until the kernel has its lean twin, and then
/// `armed` for one launch.
void launch_until_lean_and_once_more(Session& cl, cl_kernel kernel, const Launch& launch, int armed = 1);

inline ResultMatcher IsFromLeanTwin() { return Logs({"ran a lean twin"}); }

}  // namespace clsan::testing
