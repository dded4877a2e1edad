#pragma once

#include <span>
#include <string>

#include "report/finding.h"
#include "report/scopes.h"
#include "report/summary.h"
#include "report/symbols/frame.h"

/// Reports as scripts read them: one record of the JSON log, with its newline.
namespace clsan::report {

inline constexpr int kSchema = 1;

std::string to_json(const Finding& finding, std::span<const Backtrace> backtraces);
std::string to_json(const Note& note);
/// For a scope that has just ended.
std::string to_json(const Scope& scope);
std::string to_json(const Summary& summary);

}  // namespace clsan::report
