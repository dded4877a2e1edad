#include "capture/format/verdict.h"

#include <sstream>

#include "capture/format/json_fields.h"

namespace clsan::capture {

static auto names_of(Verdict::Outcome) {
  return std::to_array<std::string_view>({"same", "different", "not-compared", "no-reference"});
}

void fields(auto& io, Cause& cause) {
  io.required("kind", cause.kind);
  io.required("severity", cause.severity);
  io.required("message", cause.message);
  io.optional("hint", cause.hint);
  io.optional("file", cause.file);
  io.optional("line", cause.line);
  io.optional("column", cause.column);
  io.optional("source_line", cause.source_line);
  io.optional("length", cause.length);
}

void fields(auto& io, Verdict& verdict) {
  io.required("outcome", verdict.outcome);
  io.optional("message", verdict.message);
  io.optional("details", verdict.details);
  io.optional("hint", verdict.hint);
  io.optional("arg_index", verdict.arg_index);
  io.optional("offset", verdict.offset);
  io.optional("count", verdict.count);
  io.optional("cause", verdict.cause);
}

std::string encode(const Verdict& verdict) {
  return FieldWriter::convert(verdict).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Verdict decode_verdict(std::string_view text) {
  return FieldReader::read<Verdict>(Json::parse(text, nullptr, false), "the answer");
}

LogContents read_log(std::string_view text) {
  LogContents contents;
  std::istringstream lines{std::string{text}};
  for (std::string line; std::getline(lines, line);) {
    const Json record = Json::parse(line, nullptr, false);
    if (record.contains("kind")) contents.findings.push_back(FieldReader::read<Cause>(record));
    if (record.contains("gap")) contents.gaps.push_back(FieldReader::read<std::string>(record["gap"]));
  }
  return contents;
}

}  // namespace clsan::capture
