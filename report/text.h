#pragma once

#include <span>
#include <string>

#include "report/finding.h"
#include "report/frame.h"
#include "report/summary.h"

/// Reports as people read them: whole lines, safe to show on a terminal.
namespace clsan::report {

std::string to_text(const Finding& finding, std::span<const Backtrace> backtraces);
std::string to_text(const Note& note);
std::string to_text(const Summary& summary);

}  // namespace clsan::report
