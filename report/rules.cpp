#include "report/rules.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "config/options.h"
#include "report/kinds.h"
#include "support/text.h"

namespace clsan::report {
namespace {

using config::Error;

constexpr auto kKeys =
    std::to_array<std::string_view>({"kind", "kernel", "argument", "library", "file", "function", "line"});
constexpr std::array kFields{&Rule::kind, &Rule::kernel,   &Rule::argument, &Rule::library,
                             &Rule::file, &Rule::function, &Rule::line};
constexpr std::size_t kLongestValue = 4096;

std::string_view brief(std::string_view word) { return word.substr(0, 60); }

std::string_view take_until(std::string_view& text, std::string_view delimiters) {
  const std::string_view taken = text.substr(0, text.find_first_of(delimiters));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

void skip_blanks(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size())); }

std::string_view take_value(std::string_view& line) {
  for (const std::string_view quote : {"\"", "'"}) {
    if (!take(line, quote)) continue;
    const std::string_view value = take_until(line, quote);
    if (!take(line, quote)) throw Error("a quote is not closed");
    return value;
  }
  const std::string_view value = line.starts_with('#') ? "" : take_until(line, " \t");
  if (value.find_first_of(",;=") == std::string_view::npos) return value;
  throw Error(quote(brief(value)) + " is not one glob; put blanks between fields, and one rule on each line");
}

void check_kind(const std::string& glob) {
  std::vector<std::string_view> ids;
  for (const KindInfo& kind : all_kinds()) {
    if (glob_matches(glob, std::string{kind.id})) return;
    ids.push_back(kind.id);
  }
  throw Error(fmt::format("unknown kind {}; the nearest is '{}'", quote(brief(glob)), nearest(brief(glob), ids)));
}

/// The first and the last line.
std::pair<std::uint32_t, std::uint32_t> parse_range(std::string_view range) {
  const auto number = [](std::string_view digits) {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && end == digits.data() + digits.size() ? value : 0;
  };
  std::string_view rest = range;
  const std::uint32_t first = number(take_until(rest, "-"));
  const std::uint32_t last = take(rest, "-") ? number(rest) : first;
  if (first == 0 || last < first) {
    throw Error(quote(brief(range)) + " is no line; give a number from 1, or a range such as 10-20");
  }
  return {first, last};
}

/// A place that was pasted from a report would silently match nothing.
void check_file(std::string_view glob) {
  const std::size_t before_digits = glob.find_last_not_of("0123456789");
  if (before_digits != std::string_view::npos && before_digits + 1 < glob.size() && glob[before_digits] == ':') {
    throw Error(quote(brief(glob)) + " ends in a line number; give that on its own, as in file=main.c line=12");
  }
}

void take_field(std::string_view& line, Rule& rule) {
  const std::string key = lower_case(brief(take_until(line, " \t=")));
  skip_blanks(line);
  if (!take(line, "=")) throw Error("expected key=value, as in kind=oob-read kernel=blur, and found " + quote(key));
  const auto* known = std::ranges::find(kKeys, key);
  if (known == kKeys.end()) {
    throw Error("unknown key " + quote(key) +
                "; the keys are kind, kernel, argument, library, file, function and line");
  }
  std::string& field = rule.*kFields.at(known - kKeys.begin());
  if (!field.empty()) throw Error(quote(key) + " is given twice; put one rule on each line");
  skip_blanks(line);
  field = take_value(line);
  if (field.empty()) throw Error(quote(key) + " has no value");
  if (field.size() > kLongestValue) throw Error(fmt::format("a value is longer than {} bytes", kLongestValue));
  if (&field == &rule.kind) check_kind(field = lower_case(field));
  if (&field == &rule.file) check_file(field);
  if (&field == &rule.line) parse_range(field);
}

Rule parse_line(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) throw Error("this is not UTF-8 text; save the file as that");
  // Files that were joined have one in the middle too.
  take(line, kByteOrderMark);
  Rule rule;
  for (skip_blanks(line); !line.empty() && !line.starts_with('#'); skip_blanks(line)) take_field(line, rule);
  return rule;
}

}  // namespace

std::vector<Rule> parse_rules(std::string_view text, std::string_view file) {
  std::vector<Rule> rules;
  for (std::size_t number = 1; !text.empty(); ++number) {
    try {
      if (Rule rule = parse_line(take_until(text, "\r\n")); rule != Rule{}) rules.push_back(std::move(rule));
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}", printable(file), number, error.what()));
    }
    take(text, "\r");
    take(text, "\n");
  }
  return rules;
}

std::vector<Rule> read_rules(const std::string& file) {
  const auto refusal = [&](std::string_view reason) {
    return Error(fmt::format("cannot read the suppressions {}: {}", quote(file), reason));
  };
  std::error_code missing;
  if (std::filesystem::is_fifo(file, missing)) throw refusal("it is a pipe, and every process has to read it");
  std::ifstream stream(file, std::ios::binary);
  std::string text(kLargestRuleFile + 1, '\0');
  if (!stream || stream.read(text.data(), std::ssize(text)).bad()) throw refusal(std::strerror(errno));
  text.resize(static_cast<std::size_t>(stream.gcount()));
  if (text.size() > kLargestRuleFile) throw refusal(fmt::format("it is larger than {} MiB", kLargestRuleFile >> 20U));
  return parse_rules(text, file);
}

std::string to_line(const Rule& rule) {
  std::string line;
  for (std::size_t index = 0; index < kKeys.size(); ++index) {
    const std::string& value = rule.*kFields.at(index);
    const std::string_view quote = value.find_first_of(" ,;=#'") == std::string::npos ? "" : "\"";
    if (!value.empty())
      line += fmt::format("{}{}={}{}{}", line.empty() ? "" : " ", kKeys.at(index), quote, value, quote);
  }
  return line;
}

std::string glob_for(std::string_view name) {
  std::string glob;
  for (const char letter : name) {
    if (letter == '"' || static_cast<unsigned char>(letter) < ' ') {
      glob += '?';
      continue;
    }
    if (std::strchr("*?[\\", letter)) glob += '\\';
    glob += letter;
  }
  return glob;
}

bool glob_matches(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

bool line_matches(std::string_view range, std::uint32_t line) {
  const auto [first, last] = parse_range(range);
  return line >= first && line <= last;
}

}  // namespace clsan::report
