#include "report/text.h"

#include <fmt/format.h>

#include <cstdlib>

#include "report/kinds.h"
#include "report/source_text.h"
#include "report/stack_text.h"
#include "report/style.h"
#include "support/text.h"

namespace clsan::report {
namespace {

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
  add_places(text, finding, colour);
  if (!finding.message.empty()) add_line(text, "  {}", finding.message);
  for (const std::string& detail : finding.details) add_line(text, "  {}", detail);
  if (!finding.hint.empty()) text += fmt::format("  {} {}\n", styled(colour, kCyan, "hint:"), printable(finding.hint));
  add_backtraces(text, backtraces, Depth::full);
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
