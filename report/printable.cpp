#include "report/printable.h"

#include <fmt/format.h>

#include <locale>

namespace clsan::report {
namespace {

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
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace clsan::report
