#include "cli/report/sarif.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "cli/report/place.h"
#include "cli/report/prose.h"
#include "report/kinds.h"
#include "support/text.h"

namespace clsan::cli::merge {
namespace {

using Json = nlohmann::json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kRootId = "%SRCROOT%";

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool plain = std::isalnum(code) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return uri;
}

Json message(std::string_view text) { return {{"text", printable(text)}}; }

/// The log counts bytes, and SARIF counts characters.
std::size_t character_column(std::string_view line, std::size_t column) {
  const std::string_view before = line.substr(0, column - 1);
  return column - (before.size() - characters(before));
}

Json region(const report::Excerpt& place) {
  Json object{{"startLine", *place.line}};
  if (const std::size_t column = place.column.value_or(0)) {
    object["startColumn"] = character_column(place.source_line, column);
    if (place.underlined > 0) object["endColumn"] = character_column(place.source_line, column + place.underlined);
  }
  return object;
}

Json physical_location(const report::Excerpt& place) {
  Json object{{"artifactLocation", {{"uri", uri_of(*place.file)}}}};
  if (!place.file->starts_with('/')) object["artifactLocation"]["uriBaseId"] = kRootId;
  if (place.line.value_or(0) > 0) object["region"] = region(place);
  return object;
}

Json function_named(const std::string& name) {
  return Json::array({{{"name", printable(name)}, {"kind", "function"}}});
}

Json stack(const report::Backtrace& backtrace, const SourceTree& tree) {
  Json frames = Json::array();
  for (const report::Frame& frame : backtrace.frames) {
    Json location = Json::object();
    if (auto place = place_in_file({frame.file, frame.line}, tree)) {
      location["physicalLocation"] = physical_location(*place);
    }
    if (!frame.function.empty()) location["logicalLocations"] = function_named(frame.function);
    frames.push_back({{"location", location}});
    if (!frame.module.empty()) frames.back()["module"] = printable(frame.module);
  }
  return {{"message", message(backtrace.label)}, {"frames", frames}};
}

/// In a nameless source it has no file of its own, and shares the result's.
Json other_access(const report::Finding& finding, const report::Excerpt& shown, const SourceTree& tree) {
  const report::Excerpt& other = *finding.other;
  const auto place = place_in_file(other, tree);
  std::string text = "The other access";
  if (finding.other_work_item) text += fmt::format(", by work-item ({})", fmt::join(*finding.other_work_item, ","));
  if (!place && other.line) text += fmt::format(", at line {} of the kernel's source", *other.line);
  return {{"id", 1}, {"message", message(text + '.')}, {"physicalLocation", physical_location(place.value_or(shown))}};
}

/// Viewers show the first line as the title, and the stacks on their own.
std::string explanation(MergedFinding folded) {
  folded.backtraces.clear();
  const std::string text = to_text(folded);
  return headline(folded) + text.substr(text.find('\n'), text.size() - text.find('\n') - 1);
}

Json result(const MergedFinding& folded, SourceTree& tree) {
  const report::Finding& finding = folded.finding;
  const report::Excerpt shown = place_to_show(folded, tree);
  Json location{{"physicalLocation", physical_location(shown)}};
  if (finding.kernel) location["logicalLocations"] = function_named(*finding.kernel);
  Json object{{"ruleId", printable(folded.kind)},           {"level", report::name(finding.severity)},
              {"message", {{"text", explanation(folded)}}}, {"locations", Json::array({location})},
              {"occurrenceCount", folded.occurrences},      {"properties", {{"processes", folded.processes}}}};
  if (finding.other) object["relatedLocations"].push_back(other_access(finding, shown, tree));
  for (const report::Backtrace& backtrace : folded.backtraces) {
    // The schema forbids equal stacks.
    Json& stacks = object["stacks"];
    const Json next = stack(backtrace, tree);
    if (std::find(stacks.begin(), stacks.end(), next) == stacks.end()) stacks.push_back(next);
  }
  return object;
}

Json rules(const MergedReport& merged) {
  std::map<std::string, std::string_view> titles;
  for (const MergedFinding& folded : merged.findings) {
    titles[printable(folded.kind)] = report::describe(folded.finding.kind).title;
  }
  Json list = Json::array();
  for (const auto& [id, title] : titles) list.push_back({{"id", id}, {"shortDescription", message(title)}});
  return list;
}

Json invocation(const MergedReport& merged) {
  Json object{{"executionSuccessful", true}};
  for (const auto& [text, kernel, gap] : merged.notes) {
    object["toolExecutionNotifications"].push_back(
        {{"level", "note"}, {"message", message(kernel ? "kernel " + *kernel + ": " + text : text)}});
  }
  return object;
}

}  // namespace

std::string to_sarif(const MergedReport& merged, SourceTree& tree) {
  Json run{{"columnKind", "unicodeCodePoints"}, {"results", Json::array()}};
  run["tool"]["driver"] = {{"name", "clsan"}, {"version", CLSAN_VERSION}, {"rules", rules(merged)}};
  run["originalUriBaseIds"][kRootId]["uri"] = uri_of((tree.root() / "").string());
  run["invocations"].push_back(invocation(merged));
  run["properties"] = {{"processes", merged.processes},
                       {"suppressed", merged.counts.suppressed},
                       {"launches", merged.counts.launches},
                       {"launchesInstrumented", merged.counts.launches_instrumented}};
  for (const MergedFinding& folded : merged.findings) run["results"].push_back(result(folded, tree));
  Json log{{"$schema", kSchema}, {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  return log.dump(2) + '\n';
}

}  // namespace clsan::cli::merge
