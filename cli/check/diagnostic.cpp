#include "cli/check/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/protocol/quotation.h"
#include "report/kinds.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

// Generated source may be one line of a megabyte.
constexpr std::size_t kContext = 120;

std::string shown(std::string_view code) {
  std::string text(code);
  std::ranges::replace(text, '\t', ' ');
  return printable(text);
}

std::string excerpt(const compiler::Position& position) {
  const std::string whole = compiler::line_of(position);
  const std::string_view line = whole;
  if (position.column == 0 || position.column > line.size()) return {};
  const std::size_t at = position.column - 1;
  const std::size_t start = at - std::min(at, kContext);
  const std::string before = (start > 0 ? "..." : "") + shown(line.substr(start, at - start));
  const std::string_view rest = line.substr(at, kContext);
  const std::size_t width = std::max<std::size_t>(characters(shown(rest.substr(0, position.length))), 1);
  return fmt::format("{:5} | {}{}{}\n{:5} | {}^{}\n", position.line, before, shown(rest),
                     at + rest.size() < line.size() ? "..." : "", "", std::string(characters(before), ' '),
                     std::string(width - 1, '~'));
}

}  // namespace

report::Kind kind_of(const compiler::Flaw& flaw) {
  if (flaw.kind == compiler::Flaw::Kind::uninit_read) return report::Kind::uninit_read;
  const bool is_cast = flaw.kind == compiler::Flaw::Kind::address_space_cast;
  return is_cast ? report::Kind::address_space_cast : report::Kind::arg_declaration;
}

std::string diagnostic(const compiler::Flaw& flaw) {
  const compiler::Position& position = flaw.position;
  const std::string place = fmt::format("{}:{}:{}", printable(position.file), position.line, position.column);
  std::string text =
      fmt::format("{}: error: {} [{}]\n", place, printable(flaw.message), report::describe(kind_of(flaw)).id);
  text += excerpt(position);
  if (!flaw.hint.empty()) text += fmt::format("{}: note: {}\n", place, printable(flaw.hint));
  return text;
}

}  // namespace clsan::cli
