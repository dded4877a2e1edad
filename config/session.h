#pragma once

#include <cstdint>

/// How processes under one clsan command tell it what happened to them.
namespace clsan::config {

enum class Milestone : std::uint8_t { layer_loaded, failed };

/// Records the milestone for the clsan command that this process runs under. Without one it does nothing.
void announce(Milestone milestone) noexcept;

/// Whether a clsan command started this process. It then has emptied the shared logs.
bool under_command() noexcept;

}  // namespace clsan::config
