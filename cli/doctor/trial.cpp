#include "cli/doctor/trial.h"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "cli/doctor/probe.h"
#include "cli/environment.h"
#include "cli/report/log_file.h"
#include "cli/run/layer_list.h"
#include "config/paths.h"
#include "support/text.h"

namespace clsan::cli::doctor {

/// What a trial's JSON log shows.
struct Observed {
  bool caught = false;
  bool loaded = false;
  bool has_findings = false;
  bool only_twins = false;
};

namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxEvidence = 12;
constexpr const char* kFixForNoTwin =
    "see the note above; --keep-twins=DIR saves the driver's log, and --mode=fast needs no twin";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

Verdict problem(std::string text, std::string fix, const CommandOutput& run) {
  std::vector<std::string> evidence = lines_of(run.output);
  if (evidence.size() > kMaxEvidence) evidence.erase(evidence.begin(), evidence.end() - kMaxEvidence);
  return {std::move(text), std::move(fix), std::move(evidence)};
}

std::string failure_of(const Ending& ending) {
  if (ending.status == probe::kWrongResult) return "gave wrong results";
  if (ending.signal == SIGALRM) return "did not finish in " + counted(probe::kSecondsAllowed, "second");
  return ending.signal != 0 ? std::string("died: ") + ::strsignal(ending.signal) : "failed";
}

Observed observe(const fs::path& log) {
  Observed observed;
  if (!fs::exists(log)) return observed;
  merge::read_log(log, [&](const merge::Record& record, std::uint64_t /*line*/) {
    if (const auto* logged = std::get_if<merge::LoggedFinding>(&record.content)) {
      observed.has_findings = true;
      observed.caught |= logged->finding.kind == report::Kind::oob_write &&
                         logged->finding.offset == std::int64_t{probe::kCells * sizeof(std::int32_t)};
    } else if (const auto* summary = std::get_if<merge::LoggedSummary>(&record.content)) {
      observed.loaded = true;
      const merge::Counts& counts = summary->counts;
      observed.only_twins = counts.launches > 0 && counts.launches_instrumented == counts.launches;
    }
  });
  return observed;
}

}  // namespace

struct Trials::Run {
  CommandOutput process;
  Observed observed;
};

Trials::Trials(fs::path scratch) : scratch_(std::move(scratch)) {
  for (char** entry = environ; *entry != nullptr; ++entry) bare_environment_.emplace_back(*entry);
}

CommandOutput Trials::run_bare(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), probe_path());
  return output_of(arguments, c_strings(bare_environment_).data(), Errors::with_output);
}

Devices Trials::list_devices() const {
  const CommandOutput run = run_bare({});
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

Trials::Run Trials::run_checked(const char* task, std::size_t device, config::Options options) const {
  const fs::path log = scratch_ / "trial.jsonl";
  fs::remove(log);
  options.json = config::literal_pattern(log.string());
  options.error_exitcode = 0;
  set_variable(config::kOptionsVariable, config::serialize(options));
  const std::vector<std::string> command{fs::canonical("/proc/self/exe"), "--", probe_path(), task,
                                         std::to_string(device)};
  return {output_of(command, environ, Errors::with_output), observe(log)};
}

std::optional<Verdict> Trials::try_overflow(std::size_t device, const config::Options& options) const {
  const auto [run, observed] = run_checked(probe::kOverflow, device, options);
  if (run.ending.status != 0) {
    return problem("the trial " + failure_of(run.ending),
                   "check that the device is free and that OpenCL programs run on it without clsan; if they do, "
                   "report this output as a bug in clsan",
                   run);
  }
  if (!observed.loaded) {
    return problem("the layer did not load",
                   "look for a library that 'ldd lib/libclsan.so' does not find, and check the loader above", run);
  }
  if (options.mode != config::Mode::fast && !observed.only_twins) {
    return problem("the kernel ran without a twin", kFixForNoTwin, run);
  }
  if (!observed.caught) return problem("missed the planted overflow", "report this output as a bug in clsan", run);
  return std::nullopt;
}

std::optional<Verdict> Trials::try_barriers(std::size_t device, const config::Options& options) const {
  const auto [run, observed] = run_checked(probe::kBarriers, device, options);
  const char* fix = "report this output as a bug in clsan, and do not rely on this mode on this device";
  if (run.ending.status != 0) {
    const CommandOutput bare = run_bare({probe::kBarriers, std::to_string(device)});
    if (bare.ending.status == 0) return problem("kernels with barriers " + failure_of(run.ending), fix, run);
    return problem("kernels with barriers " + failure_of(bare.ending) + ", even without clsan",
                   "update this device's driver, or report this output to its makers", bare);
  }
  if (observed.has_findings) return problem("correct kernels with barriers drew a report", fix, run);
  if (options.mode != config::Mode::fast && !observed.only_twins) {
    return problem("a kernel with barriers ran without a twin", kFixForNoTwin, run);
  }
  return std::nullopt;
}

Verdict Trials::try_mode(std::size_t device, const config::Options& options) const {
  if (auto found = try_overflow(device, options)) return *found;
  if (auto found = try_barriers(device, options)) return *found;
  return {"caught the planted overflow; kernels with barriers gave the right results"};
}

}  // namespace clsan::cli::doctor
