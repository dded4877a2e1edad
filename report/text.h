#pragma once

#include <span>
#include <string>

#include "report/finding.h"
#include "report/summary.h"
#include "report/symbols/frame.h"

/// Reports as people read them: whole lines, safe to show on a terminal.
namespace clsan::report {

enum class Colour : std::uint8_t { off, on };

/// What a terminal should get, going by NO_COLOR and TERM.
Colour terminal_colour();

/// As in "out-of-bounds write in kernel square". The kernel's name is not yet made printable.
std::string headline(Kind kind, const std::optional<std::string>& kernel);

std::string to_text(const Finding& finding, std::span<const Backtrace> backtraces, Colour colour = Colour::off);
std::string to_text(const Note& note, Colour colour = Colour::off);
std::string to_text(const Summary& summary, Colour colour = Colour::off);

}  // namespace clsan::report
