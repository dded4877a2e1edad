#include "cli/doctor/trial.h"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "cli/capture.h"
#include "cli/digest/log_file.h"
#include "cli/doctor/probe.h"
#include "cli/doctor/setup.h"
#include "cli/environment.h"
#include "config/paths.h"
#include "config/text.h"

namespace clsan::cli::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxEvidence = 12;

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

Verdict problem(std::string text, std::string fix, const Captured& run) {
  std::vector<std::string> evidence = lines_of(run.output);
  if (evidence.size() > kMaxEvidence) evidence.erase(evidence.begin(), evidence.end() - kMaxEvidence);
  return {std::move(text), std::move(fix), std::move(evidence)};
}

std::string failure_of(const Ending& ending) {
  if (ending.signal == SIGALRM) return "did not finish in " + config::counted(probe::kSecondsAllowed, "second");
  return ending.signal != 0 ? std::string("died: ") + ::strsignal(ending.signal) : "failed";
}

struct Observed {
  bool caught = false;
  bool loaded = false;
  bool instrumented = false;
};

Observed observe(const fs::path& log) {
  Observed observed;
  if (!fs::exists(log)) return observed;
  digest::read_log(log, [&](const digest::Record& record, std::uint64_t /*line*/) {
    if (const auto* logged = std::get_if<digest::LoggedFinding>(&record.content)) {
      observed.caught |= logged->finding.kind == report::Kind::oob_write &&
                         logged->finding.offset == std::int64_t{probe::kCells * sizeof(std::int32_t)};
    } else if (const auto* summary = std::get_if<digest::LoggedSummary>(&record.content)) {
      observed.loaded = true;
      observed.instrumented = summary->counts.launches_instrumented > 0;
    }
  });
  return observed;
}

}  // namespace

Devices list_devices() {
  const Captured run = capture({probe_path()}, environ, Errors::with_output);
  Devices devices;
  for (const std::string& line : lines_of(run.output)) {
    if (line.starts_with(probe::kDevicePrefix)) devices.names.push_back(line.substr(std::strlen(probe::kDevicePrefix)));
  }
  if (run.ending.signal != 0) {
    devices.verdict = problem("listing them " + failure_of(run.ending) + ", even without clsan",
                              "find the broken driver by naming one .icd file at a time in OCL_ICD_VENDORS", run);
  } else if (devices.names.empty()) {
    devices.verdict = problem("none found",
                              "install your device's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: "
                              "pocl-opencl-icd); check OCL_ICD_VENDORS if it is set",
                              run);
  } else {
    devices.verdict = {std::to_string(devices.names.size()) + " found"};
  }
  return devices;
}

Verdict try_overflow(std::size_t device, config::Options options, const fs::path& scratch) {
  const fs::path log = scratch / "trial.jsonl";
  fs::remove(log);
  options.json = config::literal_pattern(log.string());
  options.error_exitcode = 0;
  set_variable(config::kOptionsVariable, config::serialize(options));
  const Captured run = capture({fs::canonical("/proc/self/exe"), "--", probe_path(), std::to_string(device)}, environ,
                               Errors::with_output);

  if (run.ending.status != 0) {
    return problem("the trial " + failure_of(run.ending),
                   "check that the device is free and that OpenCL programs run on it without clsan; if they do, "
                   "report this output as a bug in clsan",
                   run);
  }
  const Observed observed = observe(log);
  if (!observed.loaded) {
    return problem("the layer did not load",
                   "look for a library that 'ldd lib/libclsan.so' does not find, and check the loader above", run);
  }
  if (options.mode != config::Mode::fast && !observed.instrumented) {
    return problem("the kernel ran without a twin",
                   "see the note above; --keep-twins=DIR saves the driver's log, and --mode=fast needs no twin", run);
  }
  if (!observed.caught) return problem("missed the planted overflow", "report this output as a bug in clsan", run);
  return {"caught the planted overflow"};
}

}  // namespace clsan::cli::doctor
