#include "cli/report/sarif.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <span>

#include "cli/report/kind_help.h"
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

// GitHub keeps 5,000 results, and 1,000 steps of each one's flows. It refuses a whole file that has far more.
constexpr std::size_t kMostResults = 5000;
constexpr std::size_t kMostStacks = 12;
constexpr std::size_t kMostFrames = 64;

template <typename Item>
std::span<const Item> at_most(std::size_t limit, const std::vector<Item>& items) {
  return std::span(items).first(std::min(limit, items.size()));
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool plain = std::isalnum(code) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return uri;
}

/// In a message, {0} is a placeholder and [text](target) is a link.
std::string escaped(std::string_view text) {
  const bool looks_like_link = text.find("](") != std::string_view::npos;
  std::string literal;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') literal += letter;
    if (looks_like_link && (letter == '[' || letter == ']' || letter == '\\')) literal += '\\';
    literal += letter;
  }
  return literal;
}

Json message(std::string_view text) { return {{"text", escaped(printable(text))}}; }

/// The log counts bytes, and SARIF counts characters.
std::size_t character_column(std::string_view line, std::size_t column) {
  const std::string_view before = line.substr(0, column - 1);
  return column - (before.size() - characters(before));
}

Json region(const report::Excerpt& place) {
  Json object{{"startLine", *place.line}, {"endLine", *place.line}};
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
  for (const report::Frame& frame : at_most(kMostFrames, backtrace.frames)) {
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

Json location(const report::Excerpt& place, std::string_view text) {
  return {{"physicalLocation", physical_location(place)}, {"message", message(text)}};
}

/// A place in a nameless source has no file of its own, and shares the result's.
Json access(std::string text, const report::Excerpt& excerpt,
            const std::optional<std::array<std::uint64_t, 3>>& work_item, const report::Excerpt& shown,
            const SourceTree& tree) {
  const auto place = place_in_file(excerpt, tree);
  if (work_item) text += fmt::format(", by work-item ({})", fmt::join(*work_item, ","));
  if (!place && excerpt.line) text += fmt::format(", at line {} of the kernel's source", *excerpt.line);
  return location(place.value_or(shown), text + '.');
}

Json code_flow(std::string_view title, const Json& locations) {
  Json thread;
  for (const Json& step : locations) thread["locations"].push_back({{"location", step}});
  return {{"message", message(title)}, {"threadFlows", Json::array({thread})}};
}

/// From the outermost call inwards. GitHub shows these and ignores `stacks`, and needs a file for each step.
Json steps_of(const report::Backtrace& backtrace, const SourceTree& tree) {
  Json steps = Json::array();
  const auto frames = at_most(kMostFrames, backtrace.frames);
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const auto place = place_in_file({frame->file, frame->line}, tree);
    if (!place) continue;
    const std::string function = frame->function.empty() ? "this call" : frame->function;
    steps.push_back(location(*place, backtrace.label + ": " + function));
  }
  return steps;
}

/// The guilty call comes first, and leads on into the kernel.
void add_stacks(Json& result, const MergedFinding& folded, const SourceTree& tree) {
  const report::Backtrace* guilty = guilty_backtrace(folded);
  Json flows = Json::array();
  std::vector<const report::Backtrace*> backtraces;
  for (const report::Backtrace& backtrace : folded.backtraces) backtraces.push_back(&backtrace);
  if (folded.program) backtraces.push_back(&*folded.program);
  for (const report::Backtrace* backtrace : at_most(kMostStacks, backtraces)) {
    // The schema forbids equal stacks.
    Json& stacks = result["stacks"];
    const Json next = stack(*backtrace, tree);
    if (std::find(stacks.begin(), stacks.end(), next) != stacks.end()) continue;
    stacks.push_back(next);

    Json steps = steps_of(*backtrace, tree);
    if (steps.empty()) continue;
    const auto in_kernel = backtrace == guilty ? place_in_file(excerpt_of(folded.finding), tree) : std::nullopt;
    if (in_kernel) steps.push_back(location(*in_kernel, headline(folded)));
    flows.insert(backtrace == guilty ? flows.begin() : flows.end(), code_flow(backtrace->label, steps));
  }
  for (Json& flow : flows) result["codeFlows"].push_back(std::move(flow));
}

void add_other_access(Json& result, const MergedFinding& folded, const report::Excerpt& shown, const SourceTree& tree) {
  const report::Finding& finding = folded.finding;
  const Json own = access("This access", excerpt_of(finding), finding.work_item, shown, tree);
  Json other = access("The other access", *finding.other, finding.other_work_item, shown, tree);
  result["codeFlows"].push_back(code_flow("The two accesses", Json::array({own, other})));
  other["id"] = 1;
  result["relatedLocations"].push_back(other);
  // GitHub shows a related location only if the message links to it.
  result["message"]["text"].get_ref<std::string&>() += "\n  See [the other access](1).";
}

/// Viewers show the first line as the title, and the stacks on their own.
std::string explanation(MergedFinding folded) {
  folded.backtraces.clear();
  folded.program.reset();
  const std::string text = to_text(folded);
  return escaped(headline(folded) + text.substr(text.find('\n'), text.size() - text.find('\n') - 1));
}

Json result(const MergedFinding& folded, SourceTree& tree) {
  const report::Finding& finding = folded.finding;
  const report::Excerpt shown = place_to_show(folded, tree);
  Json primary{{"physicalLocation", physical_location(shown)}};
  if (finding.kernel) primary["logicalLocations"] = function_named(*finding.kernel);
  Json object{{"ruleId", printable(folded.kind)},           {"level", report::name(finding.severity)},
              {"message", {{"text", explanation(folded)}}}, {"locations", Json::array({primary})},
              {"occurrenceCount", folded.occurrences},      {"properties", {{"processes", folded.processes}}}};
  // GitHub reads no fingerprint of another name.
  object["partialFingerprints"]["primaryLocationLineHash"] = folded.fingerprint;
  if (finding.other) add_other_access(object, folded, shown, tree);
  add_stacks(object, folded, tree);
  return object;
}

Json rule(const MergedFinding& folded) {
  const KindHelp& help = help_for(folded.finding.kind);
  return {{"id", printable(folded.kind)},
          {"shortDescription", message(report::describe(folded.finding.kind).title)},
          {"fullDescription", message(help.description)},
          {"help", message(fmt::format("{} {}", help.description, help.fix))},
          {"defaultConfiguration", {{"level", report::name(folded.finding.severity)}}},
          {"properties", {{"tags", Json::array({"correctness", "opencl"})}}}};
}

/// Errors come first, so they are the last to be left out, and a rule has the level of its worst result.
void add_results(Json& run, const MergedReport& merged, SourceTree& tree) {
  Json& rules = run["tool"]["driver"]["rules"] = Json::array();
  std::map<std::string, std::size_t> indices;
  for (const MergedFinding& folded : at_most(kMostResults, merged.findings)) {
    const auto [index, is_first] = indices.try_emplace(printable(folded.kind), rules.size());
    if (is_first) rules.push_back(rule(folded));
    Json next = result(folded, tree);
    next["ruleIndex"] = index->second;
    if (merged.baseline) next["baselineState"] = "new";
    run["results"].push_back(std::move(next));
  }
}

Json invocation(const MergedReport& merged) {
  Json object{{"executionSuccessful", true}};
  for (const auto& [text, kernel, gap] : merged.notes) {
    object["toolExecutionNotifications"].push_back(
        {{"level", "note"}, {"message", message(kernel ? "kernel " + *kernel + ": " + text : text)}});
  }
  if (const auto omission = omitted_from_sarif(merged)) {
    object["toolExecutionNotifications"].push_back({{"level", "warning"}, {"message", message(*omission)}});
  }
  return object;
}

}  // namespace

std::optional<std::string> omitted_from_sarif(const MergedReport& merged) {
  if (merged.findings.size() <= kMostResults) return std::nullopt;
  return fmt::format(
      "The SARIF holds the first {} of {} findings, as GitHub keeps no more. The other formats hold all.", kMostResults,
      merged.findings.size());
}

std::string to_sarif(const MergedReport& merged, SourceTree& tree) {
  Json run{{"columnKind", "unicodeCodePoints"}, {"results", Json::array()}};
  run["tool"]["driver"] = {{"name", "clsan"}, {"version", CLSAN_VERSION}};
  run["originalUriBaseIds"][kRootId]["uri"] = uri_of((tree.root() / "").string());
  run["invocations"].push_back(invocation(merged));
  run["properties"] = {{"processes", merged.processes},
                       {"suppressed", merged.counts.suppressed},
                       {"launches", merged.counts.launches},
                       {"launchesInstrumented", merged.counts.launches_instrumented}};
  if (merged.baseline) {
    run["properties"]["baseline"] = {{"known", merged.baseline->known}, {"gone", merged.baseline->gone}};
  }
  add_results(run, merged, tree);
  Json log{{"$schema", kSchema}, {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  return log.dump(2) + '\n';
}

}  // namespace clsan::cli::merge
