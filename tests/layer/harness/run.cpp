#include "harness/run.h"

#include <cstdlib>

namespace clsan::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReplayVariable = "CLSAN_TEST_REPLAY";
constexpr const char* kJsonLog = "log.jsonl";

fs::path this_executable() { return fs::read_symlink("/proc/self/exe"); }

const char* chosen_platform() { return std::getenv("CLSAN_TEST_PLATFORM"); }

bool is_mock(Device device) { return device == Device::nvidia_mock || device == Device::generic_mock; }

std::string platform_name(Device device) {
  if (is_mock(device)) return "(mock)";
  return chosen_platform() ? chosen_platform() : "Portable Computing Language";
}

std::string current_test() {
  const auto* test = ::testing::UnitTest::GetInstance()->current_test_info();
  return std::string(test->test_suite_name()) + "." + test->name();
}

/// Counts the current test's calls of run(), from 1.
std::string next_call() {
  static std::string test;
  static int calls = 0;
  if (std::exchange(test, current_test()) != current_test()) calls = 0;
  return std::to_string(++calls);
}

void choose_device(Command& command, Device device) {
  command.environment["PYOPENCL_CTX"] = platform_name(device);
  if (!is_mock(device)) return;
  const fs::path vendors = command.folder / "vendors";
  fs::create_directory(vendors);
  write_file(vendors / "mock.icd", built("tests/mock/libclsan_mock_driver.so") + "\n");
  command.environment["OCL_ICD_VENDORS"] = vendors;
  command.environment["MOCK_GENERIC"] = device == Device::generic_mock ? "1" : "0";
}

void wrap(Command& command, const Conditions& conditions) {
  std::vector<std::string> options = {
      std::array{"mode=fast", "mode=precise", "mode=deep"}.at(static_cast<size_t>(conditions.mode)),
      "cache-dir=" + built("tests/cache"), "json=" + (command.folder / kJsonLog).string()};
  // Each kernel then begins in a twin, and moves to its faster one at a known launch. A test's own options win.
  options.emplace_back("early-proofs=0");
  options.emplace_back("wait-for-twins=1");
  // The layers with which tests watch builds see only those of their own process.
  options.emplace_back("builders=0");
  options.insert(options.end(), conditions.options.begin(), conditions.options.end());

  command.environment["OPENCL_LAYERS"] = std::nullopt;
  command.environment["CLSAN_OPTIONS"] = std::nullopt;
  if (conditions.wrapping == Wrapping::command) {
    std::vector<std::string> prefix = {built("bin/clsan")};
    for (const std::string& option : options) prefix.push_back("--" + option);
    prefix.emplace_back("--");
    command.arguments.insert(command.arguments.begin(), prefix.begin(), prefix.end());
  } else if (conditions.wrapping == Wrapping::layer) {
    std::string joined;
    for (const std::string& option : options) joined += (joined.empty() ? "" : ":") + option;
    command.environment["OPENCL_LAYERS"] = built("lib/libclsan.so");
    command.environment["CLSAN_OPTIONS"] = joined;
  }
}

[[noreturn]] void become(const Program& program, Device device) {
  {
    Session session(platform_name(device));
    program(session);
  }
  std::exit(0);
}

}  // namespace

Result run_executable(const Conditions& conditions, std::vector<std::string> arguments) {
  if (is_replay()) return {};
  if (chosen_platform() && conditions.device != Device::any) skip("It needs PoCL or the mock driver.");

  const TempFolder folder;
  Command command{.arguments = std::move(arguments), .folder = folder.path()};
  choose_device(command, conditions.device);
  wrap(command, conditions);
  for (const auto& [name, value] : conditions.environment) command.environment[name] = value;

  Outcome outcome = run_process(command);
  if (outcome.status == kUnsupported) skip(outcome.err);
  return make_result(std::move(outcome), read_file(folder / kJsonLog));
}

Result run(const Conditions& conditions, const Program& program) {
  const std::string call = next_call();
  if (is_replay() && call == std::getenv(kReplayVariable)) become(program, conditions.device);

  Conditions replay = conditions;
  replay.environment[kReplayVariable] = call;
  // The replay must not be sharded away, nor write over this process's results.
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_OUTPUT"}) replay.environment[name].reset();
  return run_executable(replay, {this_executable(), "--gtest_filter=" + current_test()});
}

Result run(const Program& program) { return run({}, program); }

bool is_replay() { return std::getenv(kReplayVariable) != nullptr; }

std::size_t findings_so_far() {
  const std::string log = read_file(kJsonLog);
  // Another thread may be in the middle of a record.
  return make_result({}, log.substr(0, log.rfind('\n') + 1)).findings.size();
}

std::string built(const std::string& path) {
  return (this_executable().parent_path() / "../.." / path).lexically_normal();
}

void skip(const std::string& reason) {
  [&] { GTEST_SKIP() << reason; }();
  // GoogleTest takes this exception to mean that the outcome is already recorded.
  throw ::testing::AssertionException({::testing::TestPartResult::kSkip, __FILE__, __LINE__, reason.c_str()});
}

std::string device_name(const ::testing::TestParamInfo<Device>& info) {
  constexpr const char* kNames[] = {"RealDriver", "Pocl", "NvidiaMock", "GenericMock"};
  return kNames[static_cast<std::size_t>(info.param)];
}

std::string mode_name(const ::testing::TestParamInfo<Mode>& info) {
  constexpr const char* kNames[] = {"Fast", "Precise", "Deep"};
  return kNames[static_cast<std::size_t>(info.param)];
}

}  // namespace clsan::testing
