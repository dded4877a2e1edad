#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "report/kinds.h"
#include "report/symbols/module.h"
#include "support/text.h"

namespace clsan::report {
namespace {

constexpr std::size_t kShownFrames = 6;
constexpr std::size_t kMaxFunctionSize = 100;

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kMagenta = "1;35";
constexpr std::string_view kCyan = "1;36";

std::string styled(Colour colour, std::string_view style, std::string_view words) {
  return colour == Colour::on ? fmt::format("\x1b[{}m{}\x1b[0m", style, printable(words)) : printable(words);
}

template <typename... Args>
void add_line(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
  text += printable(fmt::format(format, std::forward<Args>(args)...));
  text += '\n';
}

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

void add_source(std::string& text, const Excerpt& excerpt, Colour colour) {
  // Generated kernels often stand on one line.
  constexpr std::size_t kContext = 80;
  const std::string position = source_position(excerpt);
  const std::string& line = excerpt.source_line;
  const std::size_t indent = line.find_first_not_of(" \t\r");
  if (indent == std::string::npos) return add_line(text, "  {}", position);

  const std::size_t end = line.find_last_not_of(" \t\r") + 1;
  const std::size_t at = std::clamp<std::size_t>(std::max(excerpt.column.value_or(1), 1U) - 1, indent, end);
  const std::size_t length = std::min({std::size_t{excerpt.underlined}, end - at, kContext});
  const std::size_t first = at - std::min(at - indent, kContext);
  const std::size_t last = std::min(end, at + length + kContext);
  const std::string lead =
      fmt::format("  {}    {}{}", position, first > indent ? "..." : "", line.substr(first, at - first));
  add_line(text, "{}{}", shown(lead + line.substr(at, last - at)), last < end ? "..." : "");
  if (!excerpt.column) return;
  const std::string caret = fmt::format("{:~<{}}", "^", std::max<std::size_t>(width_of(line.substr(at, length)), 1));
  text += fmt::format("{:{}}{}\n", "", width_of(lead), styled(colour, kGreen, caret));
}

std::string place(const Frame& frame) {
  if (!frame.file.empty() && frame.line != 0) return fmt::format("{}:{}", base_name(frame.file), frame.line);
  if (frame.module.empty()) return fmt::format("{:#x}", frame.address);
  return fmt::format("{}+{:#x}", base_name(frame.module), frame.address);
}

std::string call(const Frame& frame) {
  if (frame.function.empty()) return place(frame);
  // Names of template instances run to thousands of characters. The JSON log has them whole.
  const bool cut = frame.function.size() > kMaxFunctionSize;
  return fmt::format("{}{}  {}", frame.function.substr(0, kMaxFunctionSize), cut ? "..." : "", place(frame));
}

void add_backtraces(std::string& text, std::span<const Backtrace> backtraces) {
  std::size_t width = 0;
  for (const Backtrace& backtrace : backtraces) width = std::max(width, backtrace.label.size());
  for (const auto& [label, frames] : backtraces) {
    for (std::size_t index = 0; index < std::min(frames.size(), kShownFrames); ++index) {
      add_line(text, "  {:{}}  {}", index == 0 ? label : "", width, call(frames[index]));
    }
  }
}

std::string argument(const Tally& tally) {
  if (tally.arg_name) return fmt::format(", argument {}", *tally.arg_name);
  return tally.arg_index ? fmt::format(", argument {}", *tally.arg_index) : "";
}

std::string coverage(const Summary& summary) {
  if (!summary.totals) return {};
  const std::string launches = counted(summary.totals->launches, "launch", "es");
  const std::uint64_t left_out = summary.totals->launches_excluded;
  const std::string excluded = left_out > 0 ? fmt::format(", {} excluded", left_out) : "";
  if (summary.mode == config::Mode::fast) return fmt::format("; {} in fast mode{}", launches, excluded);
  return fmt::format("; {} of {} instrumented{}", summary.totals->launches_instrumented, launches, excluded);
}

}  // namespace

std::string headline(Kind kind, const std::optional<std::string>& kernel) {
  return fmt::format("{}{}{}", describe(kind).title, kernel ? " in kernel " : "", kernel.value_or(""));
}

Colour terminal_colour() {
  const char* refused = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return (refused && *refused) || (terminal && std::string_view{terminal} == "dumb") ? Colour::off : Colour::on;
}

std::string to_text(const Finding& finding, std::span<const Backtrace> backtraces, Colour colour) {
  const std::string_view style = finding.severity == Severity::error ? kRed : kMagenta;
  std::string text =
      fmt::format("clsan: {} {} [{}]\n", styled(colour, style, fmt::format("{}:", name(finding.severity))),
                  styled(colour, kBold, headline(finding.kind, finding.kernel)), describe(finding.kind).id);
  if (finding.scope) add_line(text, "  in scope {}", *finding.scope);
  if (finding.file || finding.line) {
    add_source(text, {finding.file, finding.line, finding.column, finding.source_line, finding.underlined}, colour);
  }
  if (finding.other) add_source(text, *finding.other, colour);
  if (!finding.message.empty()) add_line(text, "  {}", finding.message);
  for (const std::string& detail : finding.details) add_line(text, "  {}", detail);
  if (!finding.hint.empty()) text += fmt::format("  {} {}\n", styled(colour, kCyan, "hint:"), printable(finding.hint));
  add_backtraces(text, backtraces);
  return text;
}

std::string to_text(const Note& note, Colour colour) {
  std::string text = fmt::format("clsan: {} ", styled(colour, kCyan, "note:"));
  add_line(text, "{}{}", note.kernel ? fmt::format("kernel {}: ", *note.kernel) : "", note.message);
  return text;
}

std::string to_text(const Summary& summary, Colour colour) {
  std::string text;
  for (const Tally& tally : summary.repeats) {
    add_line(text, "clsan: seen {} times: {}{} [{}] (report {})", tally.occurrences, headline(tally.kind, tally.kernel),
             argument(tally), describe(tally.kind).id, tally.finding);
  }
  text += "clsan: " + styled(colour, summary.errors > 0 ? kRed : kGreen, counted(summary.errors, "error"));
  add_line(text, ", {}{}{}{}", counted(summary.warnings, "warning"),
           summary.suppressed > 0 ? fmt::format(", {} suppressed", summary.suppressed) : "",
           summary.unlisted > 0 ? fmt::format(", {} more not listed", summary.unlisted) : "", coverage(summary));
  return text;
}

}  // namespace clsan::report
