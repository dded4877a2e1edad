#include "report/json.h"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "report/kinds.h"

namespace clsan::report {
namespace {

using Json = nlohmann::ordered_json;

template <typename Value>
void put(Json& object, const char* key, const std::optional<Value>& value) {
  if (value) object[key] = *value;
}

template <typename Container>
void put(Json& object, const char* key, const Container& value) {
  if (!value.empty()) object[key] = value;
}

void put_source_line(Json& record, const char* key, const std::string& line) {
  // Generated source may be one line of a megabyte.
  constexpr std::size_t kLongest = 1000;
  if (line.size() <= kLongest) put(record, key, line);
}

void put_surroundings(Json& record, const std::string& prefix, const Surroundings& around) {
  put(record, (prefix + "source_before").c_str(), around.before);
  put(record, (prefix + "source_after").c_str(), around.after);
  if (around.saved_file.empty()) return;
  record[prefix + "saved_file"] = around.saved_file;
  record[prefix + "saved_line"] = around.line_in_text;
}

Json begin_record(std::string_view type) { return {{"schema", kSchema}, {"type", type}, {"pid", getpid()}}; }

std::string end_record(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json object_for(const Frame& frame) {
  Json object;
  put(object, "function", frame.function);
  put(object, "file", frame.file);
  if (frame.line != 0) object["line"] = frame.line;
  put(object, "module", frame.module);
  // As text, because many JSON readers round large numbers.
  if (frame.address != 0) object["address"] = fmt::format("{:#x}", frame.address);
  if (frame.is_library) object["library"] = true;
  return object;
}

Json object_for(const Backtrace& backtrace) {
  Json object{{"label", backtrace.label}};
  for (const Frame& frame : backtrace.frames) object["frames"].push_back(object_for(frame));
  return object;
}

Json object_for(const Tally& tally) {
  Json object{{"finding", tally.finding}, {"kind", describe(tally.kind).id}, {"severity", name(tally.severity)}};
  put(object, "kernel", tally.kernel);
  put(object, "arg_index", tally.arg_index);
  put(object, "arg_name", tally.arg_name);
  object["occurrences"] = tally.occurrences;
  return object;
}

}  // namespace

std::string to_json(const Finding& finding, std::span<const Backtrace> backtraces) {
  Json record = begin_record("finding");
  record["kind"] = describe(finding.kind).id;
  record["severity"] = name(finding.severity);
  record["message"] = finding.message;
  put(record, "details", finding.details);
  put(record, "hint", finding.hint);
  put(record, "scope", finding.scope);
  if (finding.scope) record["scope_id"] = finding.scope_id;
  put(record, "kernel", finding.kernel);
  put(record, "launch", finding.launch);
  put(record, "capture", finding.capture);
  put(record, "arg_index", finding.arg_index);
  put(record, "arg_name", finding.arg_name);
  put(record, "buffer_size", finding.buffer_size);
  put(record, "offset", finding.offset);
  put(record, "access_size", finding.access_size);
  put(record, "count", finding.count);
  put(record, "work_item", finding.work_item);
  put(record, "file", finding.file);
  put(record, "line", finding.line);
  put(record, "column", finding.column);
  put(record, "function", finding.function);
  put_source_line(record, "source_line", finding.source_line);
  if (finding.underlined != 0) record["length"] = finding.underlined;
  put_surroundings(record, "", finding.surroundings);
  if (finding.other) {
    put(record, "other_file", finding.other->file);
    put(record, "other_line", finding.other->line);
    put(record, "other_column", finding.other->column);
    put_source_line(record, "other_source_line", finding.other->source_line);
    if (finding.other->underlined != 0) record["other_length"] = finding.other->underlined;
    put(record, "other_function", finding.other->function);
    put_surroundings(record, "other_", finding.other->surroundings);
  }
  put(record, "other_work_item", finding.other_work_item);
  if (finding.leaked) {
    record["leaked"] = finding.leaked->sort;
    if (finding.leaked->bytes > 0) record["leaked_bytes"] = finding.leaked->bytes;
  }
  for (const Backtrace& backtrace : backtraces) {
    (backtrace.is_of_program ? record["program_stack"] : record["stacks"].emplace_back()) = object_for(backtrace);
  }
  return end_record(record);
}

std::string to_json(const Note& note) {
  Json record = begin_record("note");
  put(record, "gap", note.gap);
  record["message"] = note.message;
  put(record, "kernel", note.kernel);
  return end_record(record);
}

std::string to_json(const Scope& scope) {
  Json record = begin_record("scope");
  record["scope"] = scope.label;
  record["scope_id"] = scope.id;
  record["seconds"] = std::chrono::duration<double>{std::chrono::steady_clock::now() - scope.begun}.count();
  return end_record(record);
}

std::string to_json(const Summary& summary) {
  Json record = begin_record("summary");
  record["mode"] = config::name(summary.mode);
  record["errors"] = summary.errors;
  record["warnings"] = summary.warnings;
  record["suppressed"] = summary.suppressed;
  if (summary.unlisted > 0) record["unlisted"] = summary.unlisted;
  if (summary.fallbacks > 0) record["fallbacks"] = summary.fallbacks;
  if (summary.totals) {
    record["launches"] = summary.totals->launches;
    record["launches_instrumented"] = summary.totals->launches_instrumented;
    if (summary.totals->launches_excluded > 0) record["launches_excluded"] = summary.totals->launches_excluded;
    if (summary.totals->launches_trusted > 0) record["launches_trusted"] = summary.totals->launches_trusted;
    record["peak_bytes"] = summary.totals->peak_bytes;
    record["peak_objects"] = summary.totals->peak_objects;
  }
  for (const Tally& tally : summary.repeats) record["repeats"].push_back(object_for(tally));
  return end_record(record);
}

}  // namespace clsan::report
