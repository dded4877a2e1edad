#include "cli/doctor/command.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "cli/doctor/setup.h"
#include "cli/doctor/trial.h"
#include "cli/program.h"
#include "cli/run/layer_list.h"
#include "cli/run/scratch.h"
#include "config/session.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

constexpr int kFoundProblems = 1;

/// Prints each verdict as it comes, since a trial takes seconds.
class Chart {
 public:
  static void row(std::string_view subject, std::string_view state, std::string_view text) {
    std::cout << fmt::format("{:<11}{:<9}{}\n", subject, state, printable(text)) << std::flush;
  }

  /// Returns whether all is well.
  bool add(std::string_view subject, const doctor::Verdict& verdict) {
    const bool well = verdict.fix.empty();
    row(subject, well ? "ok" : "PROBLEM", verdict.text);
    for (const std::string& line : verdict.evidence) row("", "", line);
    if (!well) row("", "fix:", verdict.fix);
    problems_ += well ? 0 : 1;
    return well;
  }

  [[nodiscard]] std::uint64_t problems() const { return problems_; }

 private:
  std::uint64_t problems_ = 0;
};

/// Settings that narrow the checks or stop at an error would spoil a trial.
config::Options trial_options(const config::Options& users, config::Mode mode) {
  config::Options options;
  options.mode = mode;
  options.cache_dir = users.cache_dir;
  options.cache_size = users.cache_size;
  options.compiler_timeout = users.compiler_timeout;
  options.keep_twins = users.keep_twins;
  return options;
}

void examine(const Diagnose& request, Chart& chart) {
  const auto program = request.program ? find_program(*request.program) : probe_path();
  const Scratch scratch;
  if (!chart.add("install", doctor::examine_installation())) return;
  const std::vector<std::string> driver_notes = doctor::unusable_drivers();
  const doctor::Trials trials(scratch.path());
  if (!chart.add("loader", doctor::examine_loader(program, scratch.path()))) return;
  for (const std::string& note : driver_notes) Chart::row("driver", "note", note);

  const auto [devices, verdict] = trials.list_devices();
  if (!chart.add("devices", verdict)) return;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    std::cout << '\n' << printable(devices[device]) << '\n' << std::flush;
    for (const config::Mode mode : {config::Mode::fast, config::Mode::precise, config::Mode::deep}) {
      chart.add(fmt::format("  {}", config::name(mode)), trials.try_mode(device, trial_options(request.options, mode)));
    }
  }
}

}  // namespace

Ending execute(const Diagnose& request) {
  // The planted errors must not fail an enclosing run, and devices are listed without any layer.
  ::unsetenv(config::kSessionVariable);
  ::unsetenv("OPENCL_LAYERS");
  // While SIGCHLD is ignored, the kernel discards a trial's status.
  std::signal(SIGCHLD, SIG_DFL);

  Chart chart;
  examine(request, chart);
  std::cout << "\nclsan: " << counted(chart.problems(), "problem") << '\n' << std::flush;
  return {chart.problems() == 0 ? 0 : kFoundProblems};
}

}  // namespace clsan::cli
