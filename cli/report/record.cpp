#include "cli/report/record.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <nlohmann/json.hpp>

#include "report/json.h"
#include "report/kinds.h"
#include "support/text.h"

namespace clsan::cli::merge {
namespace {

using Json = nlohmann::json;

template <typename Value>
Value required(const Json& object, const char* key) {
  if (!object.contains(key)) throw BadRecord("the field " + quote(key) + " is missing");
  try {
    return object[key].get<Value>();
  } catch (const Json::exception&) {
    throw BadRecord("the field " + quote(key) + " has the wrong type");
  }
}

bool has(const Json& object, const char* key) { return object.contains(key) && !object[key].is_null(); }

template <typename Value>
void take(const Json& object, const char* key, Value& value) {
  if (has(object, key)) value = required<Value>(object, key);
}

template <typename Value>
void take(const Json& object, const char* key, std::optional<Value>& value) {
  if (has(object, key)) value = required<Value>(object, key);
}

const Json& list(const Json& object, const char* key) {
  static const Json none = Json::array();
  if (!has(object, key)) return none;
  if (!object[key].is_array()) throw BadRecord("the field " + quote(key) + " is not a list");
  return object[key];
}

report::Kind kind_named(std::string_view id) {
  constexpr report::Kind kWithoutRow{std::numeric_limits<std::uint8_t>::max()};
  const auto kinds = report::all_kinds();
  const auto found = std::ranges::find(kinds, id, &report::KindInfo::id);
  return found != kinds.end() ? found->kind : kWithoutRow;
}

report::Severity severity_named(const std::string& name) {
  for (const auto severity : {report::Severity::error, report::Severity::warning}) {
    if (name == report::name(severity)) return severity;
  }
  throw BadRecord("the severity " + quote(name) + " is neither 'error' nor 'warning'");
}

report::Frame frame_from(const Json& object) {
  report::Frame frame;
  take(object, "function", frame.function);
  take(object, "file", frame.file);
  take(object, "line", frame.line);
  take(object, "module", frame.module);
  std::string address;
  take(object, "address", address);
  frame.address = std::strtoull(address.c_str(), nullptr, 16);
  return frame;
}

std::vector<report::Backtrace> backtraces_from(const Json& record) {
  std::vector<report::Backtrace> backtraces;
  for (const Json& stack : list(record, "stacks")) {
    report::Backtrace& backtrace = backtraces.emplace_back();
    take(stack, "label", backtrace.label);
    for (const Json& frame : list(stack, "frames")) backtrace.frames.push_back(frame_from(frame));
  }
  return backtraces;
}

std::optional<report::Excerpt> other_place_from(const Json& record) {
  report::Excerpt other;
  take(record, "other_file", other.file);
  take(record, "other_line", other.line);
  take(record, "other_column", other.column);
  take(record, "other_source_line", other.source_line);
  take(record, "other_length", other.underlined);
  return other.file || other.line ? std::optional(other) : std::nullopt;
}

LoggedFinding finding_from(const Json& record) {
  LoggedFinding logged{.kind = required<std::string>(record, "kind"), .backtraces = backtraces_from(record)};
  report::Finding& finding = logged.finding;
  finding.kind = kind_named(logged.kind);
  finding.severity = severity_named(required<std::string>(record, "severity"));
  take(record, "message", finding.message);
  take(record, "details", finding.details);
  take(record, "hint", finding.hint);
  take(record, "scope", finding.scope);
  take(record, "kernel", finding.kernel);
  take(record, "arg_index", finding.arg_index);
  take(record, "arg_name", finding.arg_name);
  take(record, "offset", finding.offset);
  take(record, "work_item", finding.work_item);
  take(record, "file", finding.file);
  take(record, "line", finding.line);
  take(record, "column", finding.column);
  take(record, "source_line", finding.source_line);
  take(record, "length", finding.underlined);
  finding.other = other_place_from(record);
  take(record, "other_work_item", finding.other_work_item);
  return logged;
}

report::Note note_from(const Json& record) {
  report::Note note{required<std::string>(record, "message")};
  take(record, "kernel", note.kernel);
  take(record, "gap", note.gap);
  return note;
}

LoggedScope scope_from(const Json& record) {
  LoggedScope scope{required<std::string>(record, "scope")};
  take(record, "seconds", scope.seconds);
  return scope;
}

LoggedSummary summary_from(const Json& record) {
  LoggedSummary summary;
  take(record, "suppressed", summary.counts.suppressed);
  take(record, "unlisted", summary.counts.unlisted);
  take(record, "launches", summary.counts.launches);
  take(record, "launches_instrumented", summary.counts.launches_instrumented);
  take(record, "launches_excluded", summary.counts.launches_excluded);
  take(record, "fallbacks", summary.counts.fallbacks);
  take(record, "peak_bytes", summary.counts.peak_bytes);
  take(record, "peak_objects", summary.counts.peak_objects);
  take(record, "mode", summary.mode);
  for (const Json& repeat : list(record, "repeats")) {
    summary.repeats[required<std::uint64_t>(repeat, "finding")] = required<std::uint64_t>(repeat, "occurrences");
  }
  return summary;
}

Json parse_json(std::string_view line) {
  try {
    return Json::parse(line);
  } catch (const Json::parse_error& error) {
    if (line.starts_with('{') && error.byte > line.size()) throw BadRecord("the record is cut off", true);
    throw BadRecord("it is not JSON at byte " + std::to_string(error.byte));
  } catch (const Json::out_of_range&) {
    throw BadRecord("a number is out of range");
  }
}

}  // namespace

Record parse_record(std::string_view line) {
  const Json json = parse_json(line);
  if (const int schema = required<int>(json, "schema"); schema != report::kSchema) {
    throw BadRecord("it has schema " + std::to_string(schema) + ", which this version of clsan does not read");
  }
  Record record;
  take(json, "pid", record.pid);
  const auto type = required<std::string>(json, "type");
  if (type == "finding") record.content = finding_from(json);
  if (type == "note") record.content = note_from(json);
  if (type == "scope") record.content = scope_from(json);
  if (type == "summary") record.content = summary_from(json);
  return record;
}

std::string as_logged(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

report::Excerpt excerpt_of(const report::Finding& finding) {
  return {finding.file, finding.line, finding.column, finding.source_line, finding.underlined};
}

}  // namespace clsan::cli::merge
