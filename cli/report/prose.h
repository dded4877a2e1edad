#pragma once

#include <optional>
#include <string>

#include "cli/report/merged_report.h"
#include "report/text.h"

/// The digest in words, for the text report and for the messages in the other formats. All of it is printable.
namespace clsan::cli::merge {

/// As in "out-of-bounds write in kernel square".
std::string headline(const MergedFinding& folded);

/// The finding as a run prints it, and how often it was seen.
std::string to_text(const MergedFinding& folded, report::Colour colour = report::Colour::off);

/// Why a strict report fails even without findings, if it does.
std::optional<std::string> gap_in_coverage(const MergedReport& merged);

/// The notes, the comparison with a baseline and the summary line.
std::string closing_text(const MergedReport& merged, report::Colour colour = report::Colour::off);

std::string to_text(const MergedReport& merged, report::Colour colour);

}  // namespace clsan::cli::merge
