#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/doctor/verdict.h"
#include "config/options.h"

/// What takes running clsan-probe, each time in a process of its own.
namespace clsan::cli::doctor {

struct Devices {
  std::vector<std::string> names;
  Verdict verdict;
};

Devices list_devices();

/// Whether clsan, with these options, catches the overflow that the probe plants on that device.
Verdict try_overflow(std::size_t device, config::Options options, const std::filesystem::path& scratch);

}  // namespace clsan::cli::doctor
