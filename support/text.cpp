#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <locale>
#include <numeric>
#include <utility>
#include <vector>

namespace clsan {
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

bool is_printable(char32_t character) {
  const auto within = [&](char32_t first, char32_t last) { return character >= first && character <= last; };
  const bool control = character < 0x20 || within(0x7f, 0x9f);
  const bool rearranges_text = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool surrogate = within(0xd800, 0xdfff);
  return !control && !rearranges_text && !surrogate;
}

/// The size of the first character, or 0 when it has to be escaped.
std::size_t printable_prefix(std::string_view text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* first = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* next = first;
  char32_t character = 0;
  char32_t* written = &character;
  std::mbstate_t state{};
  utf8.in(state, first, first + text.size(), next, &character, &character + 1, written);
  return written != &character && is_printable(character) ? static_cast<std::size_t>(next - first) : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (const std::size_t size = printable_prefix(text)) {
      result += text.substr(0, size);
      text.remove_prefix(size);
    } else {
      constexpr std::string_view kDigits = "0123456789abcdef";
      const auto byte = static_cast<unsigned char>(text.front());
      result += {'\\', 'x', kDigits[byte >> 4U], kDigits[byte & 0xfU]};
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return letter < 0x80 &&
           (std::isalnum(letter) != 0 || std::string_view{"_-+.,/@=:"}.find(letter) != std::string_view::npos);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string{text};
  // Only $'...' reads the escapes that printable() writes.
  const bool has_escapes = printable(text) != text;
  std::string inside;
  for (const char letter : text) {
    if (letter == '\'') {
      inside += has_escapes ? R"(\')" : R"('\'')";
    } else {
      inside.append(has_escapes && letter == '\\' ? 2 : 1, letter);
    }
  }
  return has_escapes ? '$' + quote(inside) : '\'' + inside + '\'';
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural_ending) {
  return (std::to_string(count) + ' ').append(noun).append(count == 1 ? "" : plural_ending);
}

std::size_t characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; });
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(),
                         [](char letter) { return std::tolower(letter, std::locale::classic()); });
  return result;
}

std::string quote(std::string_view text) { return '\'' + printable(text) + '\''; }

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  // An abbreviation is many edits from its word: "log" is closer to "json" than to "log-file".
  return *std::ranges::min_element(candidates, {}, [word](std::string_view candidate) -> std::size_t {
    return word.size() >= 3 && candidate.find(word) != std::string_view::npos ? 0 : edit_distance(word, candidate);
  });
}

}  // namespace clsan
