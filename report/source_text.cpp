#include "report/source_text.h"

#include <algorithm>

#include "report/style.h"

namespace clsan::report {
namespace {

/// Generated kernels often stand on one line, so only this many bytes are shown on each side of a place.
constexpr std::size_t kShownBytes = 80;

std::string source_position(const Excerpt& excerpt) {
  std::string position = excerpt.file.value_or("<source>");
  if (excerpt.line) position += fmt::format(":{}", *excerpt.line);
  if (excerpt.line && excerpt.column) position += fmt::format(":{}", *excerpt.column);
  return position;
}

/// The text as it is shown, where a tab takes one column.
std::string shown(std::string text) {
  std::ranges::replace_if(text, [](char byte) { return byte == '\t' || byte == '\r'; }, ' ');
  return printable(text);
}

std::size_t width_of(const std::string& text) { return characters(shown(text)); }

std::size_t indent_of(const std::string& line) { return line.find_first_not_of(" \t\r"); }

std::size_t common_indent(const Excerpt& excerpt) {
  std::size_t indent = indent_of(excerpt.source_line);
  for (const std::string& line : excerpt.surroundings.before) indent = std::min(indent, indent_of(line));
  for (const std::string& line : excerpt.surroundings.after) indent = std::min(indent, indent_of(line));
  return indent;
}

void add_neighbours(std::string& text, std::span<const std::string> lines, std::size_t indent, std::size_t margin) {
  for (const std::string& line : lines) {
    if (indent_of(line) == std::string::npos) continue;
    const std::size_t length = line.find_last_not_of(" \t\r") + 1 - indent;
    const bool is_cut = length > 2 * kShownBytes;
    add_line(text, "{:{}}{}{}", "", margin, shown(line.substr(indent, is_cut ? 2 * kShownBytes : length)),
             is_cut ? "..." : "");
  }
}

void add_source(std::string& text, const Excerpt& excerpt, Colour colour) {
  const std::string position = source_position(excerpt);
  const std::string& line = excerpt.source_line;
  if (indent_of(line) == std::string::npos) return add_line(text, "  {}", position);

  const std::size_t indent = common_indent(excerpt);
  const std::size_t end = line.find_last_not_of(" \t\r") + 1;
  const std::size_t at = std::clamp<std::size_t>(std::max(excerpt.column.value_or(1), 1U) - 1, indent_of(line), end);
  const std::size_t length = std::min({std::size_t{excerpt.underlined}, end - at, kShownBytes});
  const std::size_t first = at - std::min(at - indent, kShownBytes);
  const std::size_t last = std::min(end, at + length + kShownBytes);
  const std::string margin = fmt::format("  {}    ", position);
  const std::string lead = fmt::format("{}{}{}", margin, first > indent ? "..." : "", line.substr(first, at - first));
  add_neighbours(text, excerpt.surroundings.before, indent, width_of(margin));
  add_line(text, "{}{}", shown(lead + line.substr(at, last - at)), last < end ? "..." : "");
  if (excerpt.column) {
    const std::string caret = fmt::format("{:~<{}}", "^", std::max<std::size_t>(width_of(line.substr(at, length)), 1));
    text += fmt::format("{:{}}{}\n", "", width_of(lead), styled(colour, kGreen, caret));
  }
  add_neighbours(text, excerpt.surroundings.after, indent, width_of(margin));
}

/// `function` is the one that the reader already has in mind.
void add_place(std::string& text, const Excerpt& excerpt, const std::optional<std::string>& function, Colour colour) {
  if (excerpt.function && excerpt.function != function) add_line(text, "  In function {}:", *excerpt.function);
  add_source(text, excerpt, colour);
  const Surroundings& around = excerpt.surroundings;
  if (around.saved_file.empty()) return;
  add_line(text, "  saved as {}", source_position({around.saved_file, around.line_in_text, excerpt.column}));
}

/// Takes from two nearby places the lines that would be shown twice.
void keep_apart(Excerpt& one, Excerpt& other) {
  if (one.file != other.file || !one.line || !other.line) return;
  Excerpt& upper = *one.line <= *other.line ? one : other;
  Excerpt& lower = &upper == &one ? other : one;
  const std::size_t distance = *lower.line - *upper.line;
  if (distance > upper.surroundings.after.size() + lower.surroundings.before.size()) return;
  upper.surroundings.after.clear();
  std::vector<std::string>& before = lower.surroundings.before;
  const std::size_t between = std::min(before.size(), distance == 0 ? 0 : distance - 1);
  before.erase(before.begin(), before.end() - static_cast<std::ptrdiff_t>(between));
}

}  // namespace

void add_places(std::string& text, const Finding& finding, Colour colour) {
  Excerpt own = excerpt_of(finding);
  std::optional<Excerpt> other = finding.other;
  if (other) keep_apart(own, *other);
  if (own.file || own.line) add_place(text, own, finding.kernel, colour);
  if (other) add_place(text, *other, own.function ? own.function : finding.kernel, colour);
}

}  // namespace clsan::report
