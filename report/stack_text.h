#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "report/symbols/frame.h"

namespace clsan::report {

enum class Depth : std::uint8_t {
  full,   ///< The innermost calls, and then the user's own.
  brief,  ///< Only a few of the user's own. A program's creation is always shown so.
};

/// Shows the stacks under each other, each beside its label.
void add_backtraces(std::string& text, std::span<const Backtrace> backtraces, Depth depth);

}  // namespace clsan::report
