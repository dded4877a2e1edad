#include "cli/report/command.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "cli/failure.h"
#include "cli/report/baseline.h"
#include "cli/report/fingerprint.h"
#include "cli/report/junit.h"
#include "cli/report/log_file.h"
#include "cli/report/merger.h"
#include "cli/report/place.h"
#include "cli/report/prose.h"
#include "cli/report/sarif.h"
#include "report/gaps.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

using merge::MergedReport;
using Format = ReportLogs::Format;

/// Overlapping globs name a log twice.
std::vector<std::string> without_repeats(std::vector<std::string> logs) {
  std::set<std::filesystem::path> seen;
  std::erase_if(logs, [&](const std::string& log) {
    std::error_code missing;
    const auto file = std::filesystem::canonical(log, missing);
    return !missing && !seen.insert(file).second;
  });
  return logs;
}

/// Sets `damaged` if lines had to be skipped.
MergedReport read_logs(const std::vector<std::string>& logs, std::string_view noun, bool& damaged) {
  merge::Merger merger;
  for (const std::string& log : without_repeats(logs)) {
    const merge::Skipped skipped = merge::read_log(
        log, [&](merge::Record record, std::uint64_t line) { merger.add(std::move(record), log, line); }, noun);
    merger.end_log();
    for (const std::string& message : skipped.messages) std::cerr << "clsan: " << message << '\n';
    damaged |= skipped.damaged;
  }
  return std::move(merger).finish();
}

void note_gaps(MergedReport& merged) {
  if (merged.processes == 0) merged.notes.push_back(report::note_for(report::Gap::no_process));
  if (merged.unfinished > 0) {
    merged.notes.push_back(
        report::note_for(report::Gap::no_summary, {.values = {counted(merged.unfinished, "process", "es")}}));
  }
}

std::string to_text_for_output(const MergedReport& merged) {
  return merge::to_text(merged, ::isatty(STDOUT_FILENO) == 1 ? report::terminal_colour() : report::Colour::off);
}

void drop_known(MergedReport& merged) {
  std::erase_if(merged.findings, [](const merge::MergedFinding& folded) { return folded.is_known; });
}

std::string render(MergedReport& merged, const ReportLogs& request) {
  // Searching the current folder, which may be a whole home, is worth it only where a file is needed.
  if (request.format == Format::text && !request.source_root) {
    drop_known(merged);
    return to_text_for_output(merged);
  }
  // The known findings take part in these, so that a baseline changes nothing about the others.
  merge::SourceTree tree(request.source_root.value_or("."));
  merge::choose_calls(merged, tree);
  merge::add_fingerprints(merged);
  drop_known(merged);

  for (merge::MergedFinding& folded : merged.findings) tree.locate(folded.finding);
  if (request.format == Format::text) return to_text_for_output(merged);
  if (request.format == Format::junit) return merge::to_junit(merged, tree, request.strict);
  if (const auto omission = merge::omitted_from_sarif(merged)) std::cerr << "clsan: " << *omission << '\n';
  return merge::to_sarif(merged, tree);
}

bool fails(const MergedReport& merged, bool strict) {
  return (strict && merge::gap_in_coverage(merged)) ||
         std::ranges::any_of(merged.findings, [&](const merge::MergedFinding& folded) { return folded.fails(strict); });
}

}  // namespace

Ending execute(const ReportLogs& request) {
  std::ios::sync_with_stdio(false);
  bool damaged = false;
  MergedReport merged = read_logs(request.logs, "log", damaged);
  if (!request.baselines.empty())
    merge::compare_with_baseline(merged, read_logs(request.baselines, "baseline", damaged));
  note_gaps(merged);

  if (!(std::cout << render(merged, request) << std::flush)) throw Failure("cannot write to standard output");
  if (damaged) return {kCannotStart};
  return {fails(merged, request.strict) ? request.error_exitcode : 0};
}

}  // namespace clsan::cli
