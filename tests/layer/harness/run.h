#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/result.h"
#include "harness/session.h"

namespace clsan::testing {

/// When CLSAN_TEST_PLATFORM is set, `any` is the platform whose name contains it, and tests on the others are skipped.
enum class Device : std::uint8_t { any, pocl, nvidia_mock, generic_mock };

enum class Wrapping : std::uint8_t {
  command,  ///< Under the clsan command.
  layer,    ///< With OPENCL_LAYERS alone.
  bare,
};

/// A twin drops bad accesses, so the tests of red zones, blame and dying devices ask for `fast`.
enum class Mode : std::uint8_t { fast, precise, deep };

struct Conditions {
  Device device = Device::any;
  Wrapping wrapping = Wrapping::command;
  Mode mode = Mode::precise;
  std::vector<std::string> options;  ///< Each as "key=value".
  Environment environment;
};

using Program = std::function<void(Session&)>;

/// Runs the program in a process of its own.
///
/// That process is this executable, which replays the current test up to this call, so a program may capture
/// what the test has computed. Earlier calls return an empty result there: use EXPECT on results, never ASSERT.
Result run(const Conditions& conditions, const Program& program);
Result run(const Program& program);
/// Runs another executable, which finds the platform to use in PYOPENCL_CTX.
Result run_executable(const Conditions& conditions, std::vector<std::string> arguments);

/// Whether this process is one that run() started.
bool is_replay();
/// For programs: how many findings the JSON log holds by now.
std::size_t findings_so_far();

/// The absolute form of a path in the build tree.
std::string built(const std::string& path);
/// Ends the current test as skipped, from any depth.
[[noreturn]] void skip(const std::string& reason);

/// The layer scans red zones and marks progress differently on a CPU, on NVIDIA and on other GPUs.
class OnEachDevice : public ::testing::TestWithParam<Device> {
 protected:
  static Result run(const Program& program) { return testing::run({.device = GetParam()}, program); }
  static Result run(Conditions conditions, const Program& program) {
    conditions.device = GetParam();
    return testing::run(conditions, program);
  }
};

class FastOnEachDevice : public OnEachDevice {
 protected:
  static Result run(const Program& program) { return run({}, program); }
  static Result run(Conditions conditions, const Program& program) {
    conditions.mode = Mode::fast;
    return OnEachDevice::run(std::move(conditions), program);
  }
};

std::string device_name(const ::testing::TestParamInfo<Device>& info);
std::string mode_name(const ::testing::TestParamInfo<Mode>& info);

inline auto each_device() { return ::testing::Values(Device::any, Device::nvidia_mock, Device::generic_mock); }

}  // namespace clsan::testing
