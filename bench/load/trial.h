#pragma once

#include <optional>

#include "config/options.h"
#include "scenarios.h"

namespace clsan::load {

struct Trial {
  Figures figures{};
  int findings = 0;
};

/// Runs the scenario in a new process, under the layer of this build tree if there are options. Throws if it fails.
Trial run_trial(const Scenario& scenario, std::size_t size, std::optional<config::Options> options);

}  // namespace clsan::load
