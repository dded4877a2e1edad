#include "config/values.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "config/paths.h"
#include "config/text.h"

namespace clsan::config {
namespace {

// In the order of Mode.
constexpr auto kModes = std::to_array<std::string_view>({"fast"});

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return result;
}

std::optional<std::size_t> whole_number(std::string_view text, std::size_t limit) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value > limit) return std::nullopt;
  return value;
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
  if (found == kModes.end()) throw Error("the nearest mode that this version has is " + quote(nearest(text, kModes)));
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
  constexpr std::size_t kLimit = std::size_t{64} << 20U;
  const std::string word = lower_case(text);
  const unsigned shift = word.ends_with('k') ? 10 : word.ends_with('m') ? 20 : 0;
  if (shift != 0) text.remove_suffix(1);
  const auto count = whole_number(text, kLimit >> shift);
  if (!count) throw Error("expected a size from 0 to 64M, such as 8192, 16K or 1M");
  return *count << shift;
}

std::string RedZoneSize::format(std::size_t value) { return std::to_string(value); }

}  // namespace values
}  // namespace clsan::config
