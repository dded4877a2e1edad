#include "cli/report/place.h"

namespace clsan::cli::merge {
namespace {

/// The last stack is the call that went wrong. The earlier ones say where its objects came from.
std::optional<report::Excerpt> call_in_project(const MergedFinding& folded, const SourceTree& tree) {
  for (auto backtrace = folded.backtraces.rbegin(); backtrace != folded.backtraces.rend(); ++backtrace) {
    for (const report::Frame& frame : backtrace->frames) {
      if (auto path = tree.relative(frame.file)) return report::Excerpt{std::move(path), frame.line};
    }
  }
  return std::nullopt;
}

std::optional<report::Excerpt> call_anywhere(const MergedFinding& folded, const SourceTree& tree) {
  if (folded.backtraces.empty()) return std::nullopt;
  for (const report::Frame& frame : folded.backtraces.back().frames) {
    if (auto place = place_in_file({frame.file, frame.line}, tree)) return place;
  }
  return std::nullopt;
}

}  // namespace

std::optional<report::Excerpt> place_in_file(report::Excerpt place, const SourceTree& tree) {
  if (!place.file || place.file->empty() || place.file->starts_with('<')) return std::nullopt;
  place.file = tree.relative(*place.file).value_or(*place.file);
  return place;
}

report::Excerpt place_to_show(const MergedFinding& folded, SourceTree& tree) {
  const report::Finding& finding = folded.finding;
  if (auto place = place_in_file(excerpt_of(finding), tree)) return *place;
  if (auto place = finding.line ? std::nullopt : tree.find({}, finding.kernel)) return *place;
  if (auto place = call_in_project(folded, tree)) return *place;
  if (auto place = call_anywhere(folded, tree)) return *place;
  // GitHub refuses a whole SARIF file if one result has no file.
  const std::filesystem::path log = std::filesystem::absolute(folded.log);
  return {tree.relative(log).value_or(log), folded.log_line};
}

}  // namespace clsan::cli::merge
