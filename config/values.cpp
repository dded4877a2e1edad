#include "config/values.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <sstream>

#include "config/paths.h"
#include "support/text.h"

namespace clsan::config {
namespace {

// In the order of Mode.
constexpr auto kModes = std::to_array<std::string_view>({"fast", "precise", "deep"});

std::optional<std::size_t> whole_number(std::string_view text, std::size_t limit) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value > limit) return std::nullopt;
  return value;
}

// Each is 1024 times the one before.
constexpr std::string_view kUnits = "KMG";

std::optional<std::size_t> byte_count(std::string_view text, std::size_t limit) {
  const std::size_t unit =
      text.empty() ? std::string_view::npos : kUnits.find(std::toupper(static_cast<unsigned char>(text.back())));
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  if (shift != 0) text.remove_suffix(1);
  const auto count = whole_number(text, limit >> shift);
  return count ? std::optional(*count << shift) : std::nullopt;
}

}  // namespace

std::string_view name(Mode mode) { return kModes.at(static_cast<std::size_t>(mode)); }

namespace values {

bool Switch::parse(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  throw Error("expected 1, true, yes or on, or else 0, false, no or off");
}

std::string Switch::format(bool value) { return value ? "true" : "false"; }

Mode ModeName::parse(std::string_view text) {
  const auto* found = std::ranges::find(kModes, lower_case(text));
  if (found == kModes.end()) throw Error("the nearest mode is " + quote(nearest(text, kModes)));
  return static_cast<Mode>(found - kModes.begin());
}

std::string ModeName::format(Mode value) { return std::string(name(value)); }

std::string PathPattern::parse(std::string_view text) {
  check_pattern(text);
  return std::string(text);
}

std::string PathPattern::format(const std::string& value) { return value; }

int ExitStatus::parse(std::string_view text) {
  const auto status = whole_number(text, 255);
  if (!status) throw Error("expected a whole number from 0 to 255");
  return static_cast<int>(*status);
}

std::string ExitStatus::format(int value) { return std::to_string(value); }

std::size_t RedZoneSize::parse(std::string_view text) {
  const auto size = byte_count(text, std::size_t{64} << 20U);
  if (!size) throw Error("expected a size from 0 to 64M, such as 8192, 16K or 1M");
  return *size;
}

std::string RedZoneSize::format(std::size_t value) { return std::to_string(value); }

std::size_t CacheSize::parse(std::string_view text) {
  const auto size = byte_count(text, std::size_t{1024} << 30U);
  if (!size) throw Error("expected a size from 0 to 1024G, such as 64M or 2G");
  return *size;
}

std::string CacheSize::format(std::size_t value) {
  std::string suffix;
  for (const char unit : kUnits) {
    if (value == 0 || value % 1024 != 0) break;
    value /= 1024;
    suffix = unit;
  }
  return std::to_string(value) + suffix;
}

int Seconds::parse(std::string_view text) {
  const auto seconds = whole_number(text, 86400);
  if (!seconds || *seconds == 0) throw Error("expected a whole number of seconds from 1 to 86400");
  return static_cast<int>(*seconds);
}

std::string Seconds::format(int value) { return std::to_string(value); }

int Milliseconds::parse(std::string_view text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds, std::chars_format::fixed);
  if (error != std::errc{} || end != text.end() || !(seconds == 0 || (seconds >= 0.001 && seconds <= 86400))) {
    throw Error("expected 0, or a number of seconds from 0.001 to 86400");
  }
  return static_cast<int>(std::lround(seconds * 1000));
}

std::string Milliseconds::format(int value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value / 1000.0, std::chars_format::fixed).ptr};
}

std::vector<std::string> Globs::parse(std::string_view text) {
  std::string words(text);
  std::ranges::replace(words, ',', ' ');
  std::istringstream stream(words);
  std::vector<std::string> globs;
  for (std::string glob; stream >> glob;) {
    // Such a glob matches no kernel, and the run would pass with nothing checked.
    if (glob.find_first_of("|;{}()'\".") != std::string::npos) {
      throw Error("expected names with *, ? or [...] in them and commas between them, as in blur_*,sum");
    }
    globs.push_back(glob);
  }
  return globs;
}

std::string Globs::format(const std::vector<std::string>& value) {
  std::string text;
  for (const std::string& glob : value) text += (text.empty() ? "" : ",") + glob;
  return text;
}

std::uint64_t Count::parse(std::string_view text) {
  const auto count = whole_number(text, UINT64_MAX);
  if (!count) throw Error("expected a whole number");
  return *count;
}

std::string Count::format(std::uint64_t value) { return std::to_string(value); }

std::optional<int> Processes::parse(std::string_view text) {
  if (lower_case(text) == "auto") return std::nullopt;
  const auto count = whole_number(text, 64);
  if (!count) throw Error("expected auto, or a whole number from 0 to 64");
  return static_cast<int>(*count);
}

std::string Processes::format(std::optional<int> value) { return value ? std::to_string(*value) : "auto"; }

std::vector<LaunchChoice> Launches::parse(std::string_view text) {
  std::vector<LaunchChoice> choices;
  for (const std::string& word : Globs::parse(text)) {
    const std::size_t at = word.find('@');
    LaunchChoice& choice = choices.emplace_back(word.substr(0, at));
    if (at != std::string::npos) {
      const std::string_view numbers = std::string_view{word}.substr(at + 1);
      const std::size_t dash = numbers.find('-');
      choice.first = whole_number(numbers.substr(0, dash), UINT64_MAX).value_or(0);
      choice.last = whole_number(numbers.substr(dash + 1), UINT64_MAX).value_or(0);
    }
    const bool can_be_name = !choice.kernels.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
                             choice.kernels.find_first_of(":#=") == std::string::npos;
    if (!can_be_name || choice.first == 0 || choice.last < choice.first) {
      throw Error("expected kernels, each perhaps with a number from 1 or a range, as in blur@12,sum_*@100-110,scan");
    }
  }
  return choices;
}

std::string Launches::format(const std::vector<LaunchChoice>& value) {
  std::vector<std::string> words;
  for (const LaunchChoice& choice : value) {
    std::string& word = words.emplace_back(choice.kernels);
    if (choice == LaunchChoice{choice.kernels}) continue;
    word += '@' + std::to_string(choice.first);
    if (choice.last != choice.first) word += '-' + std::to_string(choice.last);
  }
  return Globs::format(words);
}

}  // namespace values
}  // namespace clsan::config
