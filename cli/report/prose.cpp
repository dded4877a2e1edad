#include "cli/report/prose.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/gaps.h"
#include "report/kinds.h"
#include "report/leak_list.h"
#include "support/text.h"

namespace clsan::cli::merge {
namespace {

std::string processes(std::uint64_t count) { return counted(count, "process", "es"); }

std::string coverage(const MergedReport& merged) {
  const Counts& counts = merged.counts;
  const std::string launches = counted(counts.launches, "launch", "es");
  const bool all_fast = merged.modes.size() == 1 && merged.modes.contains("fast");
  std::string text = all_fast ? launches + " in fast mode"
                              : fmt::format("{} of {} instrumented", counts.launches_instrumented, launches);
  if (counts.launches_excluded > 0) text += fmt::format(", {} excluded,", counts.launches_excluded);
  return text;
}

/// Logs of older releases have no peaks.
std::string peaks(const Counts& counts) {
  if (counts.peak_objects == 0) return {};
  return fmt::format("; at most {} and {} held", counted(counts.peak_bytes, "byte"),
                     counted(counts.peak_objects, "object"));
}

std::string summary_line(const MergedReport& merged) {
  const std::uint64_t errors = std::ranges::count_if(merged.findings, &MergedFinding::is_error);
  const Counts& counts = merged.counts;
  std::string text = counted(errors, "error") + ", " + counted(merged.findings.size() - errors, "warning");
  if (counts.suppressed > 0) text += fmt::format(", {} suppressed", counts.suppressed);
  if (counts.unlisted > 0) text += fmt::format(", {} more not listed", counts.unlisted);
  return fmt::format("clsan: {}; {} in {}{}\n", text, coverage(merged), processes(merged.processes), peaks(counts));
}

/// A run's message names these itself, but the log promises only the fields.
std::optional<std::string> second_work_item(const report::Finding& finding) {
  if (!finding.other_work_item) return std::nullopt;
  const std::string item = fmt::format("({})", fmt::join(*finding.other_work_item, ","));
  const auto names_it = [&](const std::string& text) { return text.find(item) != std::string::npos; };
  if (names_it(finding.message) || std::ranges::any_of(finding.details, names_it)) return std::nullopt;
  return "The other access was by work-item " + item + '.';
}

/// With the details that only the merging knows.
report::Finding with_merged_details(const MergedFinding& folded) {
  report::Finding finding = folded.finding;
  if (report::describe(finding.kind).id != folded.kind) {
    finding.details.push_back("Its kind is " + folded.kind + ", which this version of clsan does not know.");
  }
  if (const auto sentence = second_work_item(finding)) finding.details.push_back(*sentence);
  if (folded.occurrences > 1) {
    finding.details.push_back(fmt::format("Seen {} times in {}.", folded.occurrences, processes(folded.processes)));
  }
  return finding;
}

}  // namespace

std::string headline(const MergedFinding& folded) {
  return printable(report::headline(folded.finding.kind, folded.finding.kernel));
}

std::string to_text(const MergedFinding& folded, report::Colour colour) {
  std::vector<report::Backtrace> backtraces = folded.backtraces;
  if (folded.program) backtraces.insert(backtraces.begin(), *folded.program);
  return report::to_text(with_merged_details(folded), backtraces, colour);
}

std::optional<std::string> gap_in_coverage(const MergedReport& merged) {
  if (merged.processes == 0) return "Nothing was checked.";
  if (merged.counts.fallbacks > 0)
    return counted(merged.counts.fallbacks, "launch", "es") + " got fewer checks than the mode promises.";
  for (const report::Note& note : merged.notes) {
    const auto fails = [&](const report::GapInfo& row) { return row.fails_strict && row.id == note.gap; };
    if (std::ranges::any_of(report::all_gaps(), fails)) return printable(note.message);
  }
  return std::nullopt;
}

std::string closing_text(const MergedReport& merged, report::Colour colour) {
  std::string text;
  for (const report::Note& note : merged.notes) text += report::to_text(note, colour);
  if (merged.baseline) {
    text += fmt::format("clsan: compared with the baseline: {} new, {} known, {} gone\n", merged.findings.size(),
                        merged.baseline->known, merged.baseline->gone);
  }
  return text + summary_line(merged);
}

std::string to_text(const MergedReport& merged, report::Colour colour) {
  std::string text;
  report::LeakList leaks;
  for (const MergedFinding& folded : merged.findings) {
    if (folded.finding.leaked) {
      leaks.add(with_merged_details(folded), folded.backtraces);
    } else {
      text += to_text(folded, colour);
    }
  }
  const char* remark =
      merged.processes > 1 ? "Each place's figures are those of the first process that leaked there." : "";
  return text + leaks.to_text(colour, remark) + closing_text(merged, colour);
}

}  // namespace clsan::cli::merge
