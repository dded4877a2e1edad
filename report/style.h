#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "report/text.h"
#include "support/text.h"

/// What the writers of text reports share. Both functions make users' text printable.
namespace clsan::report {

inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kRed = "1;31";
inline constexpr std::string_view kGreen = "1;32";
inline constexpr std::string_view kMagenta = "1;35";
inline constexpr std::string_view kCyan = "1;36";

inline std::string styled(Colour colour, std::string_view style, std::string_view words) {
  return colour == Colour::on ? fmt::format("\x1b[{}m{}\x1b[0m", style, printable(words)) : printable(words);
}

template <typename... Args>
void add_line(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
  text += printable(fmt::format(format, std::forward<Args>(args)...));
  text += '\n';
}

}  // namespace clsan::report
