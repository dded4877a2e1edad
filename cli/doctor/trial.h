#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_output.h"
#include "cli/doctor/verdict.h"
#include "config/options.h"

/// What takes running clsan-probe, each time in a process of its own.
namespace clsan::cli::doctor {

struct Devices {
  std::vector<std::string> names;
  Verdict verdict;
};

class Trials {
 public:
  /// Remembers the environment for the runs without clsan, so make it before the loader is arranged.
  explicit Trials(std::filesystem::path scratch);

  [[nodiscard]] Devices list_devices() const;

  /// Whether clsan, with these options, catches a planted overflow on that device, and leaves correct kernels with
  /// barriers as they are.
  [[nodiscard]] Verdict try_mode(std::size_t device, const config::Options& options) const;

 private:
  struct Run;

  [[nodiscard]] CommandOutput run_bare(std::vector<std::string> arguments) const;
  [[nodiscard]] Run run_checked(const char* task, std::size_t device, config::Options options) const;
  [[nodiscard]] std::optional<Verdict> try_overflow(std::size_t device, const config::Options& options) const;
  [[nodiscard]] std::optional<Verdict> try_barriers(std::size_t device, const config::Options& options) const;

  std::filesystem::path scratch_;
  std::vector<std::string> bare_environment_;
};

}  // namespace clsan::cli::doctor
