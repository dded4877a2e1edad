#include "cli/report/merger.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace clsan::cli::merge {
namespace {

std::string identity(const report::Excerpt& place) {
  return fmt::format("{:?}:{}:{}:{:?}", place.file.value_or(""), place.line.value_or(0), place.column.value_or(0),
                     place.source_line);
}

// Folders differ between hosts, and addresses between programs that share a source file.
std::string identity(const report::Frame& frame) {
  const bool has_line = !frame.file.empty() && frame.line != 0;
  const std::filesystem::path path = has_line ? frame.file : frame.module;
  return fmt::format("{:?}:{:?}:{}", frame.function, path.filename().string(), has_line ? frame.line : frame.address);
}

/// Leaves out sizes and work-items, which differ between the ranks of a job.
std::string identity(const LoggedFinding& logged) {
  const report::Finding& finding = logged.finding;
  std::string text = fmt::format("{:?} {} {:?} {} {:?} {} {} {}", logged.kind, static_cast<int>(finding.severity),
                                 finding.kernel.value_or(""), finding.arg_index.value_or(-1),
                                 finding.arg_name.value_or(""), finding.offset.value_or(0) < 0,
                                 identity(excerpt_of(finding)), identity(finding.other.value_or(report::Excerpt{})));
  if (finding.scope) text += fmt::format(" in {:?}", *finding.scope);
  if (logged.backtraces.empty()) return text;
  for (const report::Frame& frame : logged.backtraces.front().frames) text += ' ' + identity(frame);
  return text;
}

}  // namespace

void Merger::add(Record record, const std::string& log, std::uint64_t line) {
  if (auto* finding = std::get_if<LoggedFinding>(&record.content)) {
    add_finding(running_[record.pid], {std::move(*finding), log, line});
  } else if (const auto* note = std::get_if<report::Note>(&record.content)) {
    if (notes_.emplace(note->message, note->kernel).second) merged_.notes.push_back(*note);
  } else if (const auto* scope = std::get_if<LoggedScope>(&record.content)) {
    merged_.scopes[scope->label] += scope->seconds;
  } else if (const auto* summary = std::get_if<LoggedSummary>(&record.content)) {
    add_summary(running_[record.pid], *summary);
    running_.erase(record.pid);
  }
}

void Merger::add_finding(Process& process, MergedFinding first_seen) {
  // A check may set findings apart by something that is not logged. What one process lists apart stays apart.
  std::string same = identity(first_seen);
  auto& variants = process.variants[same];
  const std::size_t variant = variants.try_emplace(first_seen.finding.message, variants.size()).first->second;

  const auto [entry, is_new] = indices_.try_emplace({std::move(same), variant}, merged_.findings.size());
  if (is_new) merged_.findings.push_back(std::move(first_seen));
  const std::size_t index = entry->second;
  ++merged_.findings[index].occurrences;
  if (process.distinct.insert(index).second) ++merged_.findings[index].processes;
  process.findings.push_back(index);
}

void Merger::add_summary(const Process& process, const LoggedSummary& summary) {
  for (const auto& [place, occurrences] : summary.repeats) {
    if (place == 0 || place > process.findings.size() || occurrences == 0) continue;
    merged_.findings[process.findings[place - 1]].occurrences += occurrences - 1;
  }
  ++merged_.processes;
  merged_.counts.suppressed += summary.counts.suppressed;
  merged_.counts.unlisted += summary.counts.unlisted;
  merged_.counts.launches += summary.counts.launches;
  merged_.counts.launches_instrumented += summary.counts.launches_instrumented;
  merged_.counts.launches_excluded += summary.counts.launches_excluded;
  merged_.counts.fallbacks += summary.counts.fallbacks;
  merged_.counts.peak_bytes = std::max(merged_.counts.peak_bytes, summary.counts.peak_bytes);
  merged_.counts.peak_objects = std::max(merged_.counts.peak_objects, summary.counts.peak_objects);
  merged_.modes.insert(summary.mode);
}

void Merger::end_log() {
  merged_.processes += running_.size();
  merged_.unfinished += running_.size();
  running_.clear();
}

MergedReport Merger::finish() && {
  std::ranges::stable_partition(merged_.findings, &MergedFinding::is_error);
  return std::move(merged_);
}

}  // namespace clsan::cli::merge
