#include "config/text.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace clsan::config {
namespace {

std::size_t edit_distance(std::string_view typed, std::string_view candidate) {
  std::vector<std::size_t> row(candidate.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (std::tolower(letter) == candidate[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

// UTF-8 spells U+0080 to U+009F, which terminals also obey, as C2 80 to C2 9F.
bool starts_with_c1_control(std::string_view text) {
  return text.size() >= 2 && text[0] == '\xc2' && (static_cast<unsigned char>(text[1]) & 0xe0U) == 0x80;
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool c1 = starts_with_c1_control(text.substr(i)) || (i > 0 && starts_with_c1_control(text.substr(i - 1)));
    if (byte < 0x20 || byte == 0x7f || c1) {
      result += {'\\', 'x', kDigits[byte >> 4U], kDigits[byte & 0xfU]};
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string quote(std::string_view text) { return '\'' + printable(text) + '\''; }

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  // An abbreviation is many edits from its word: "log" is closer to "json" than to "log-file".
  return *std::ranges::min_element(candidates, {}, [word](std::string_view candidate) -> std::size_t {
    return word.size() >= 3 && candidate.find(word) != std::string_view::npos ? 0 : edit_distance(word, candidate);
  });
}

}  // namespace clsan::config
