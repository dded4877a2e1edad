#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

/// Reading users' text, and putting it into messages.
namespace clsan {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The text with control characters and invalid UTF-8 written as \xNN, so that it cannot forge a line or drive a
/// terminal.
std::string printable(std::string_view text);

/// printable(), in single quotes.
std::string quote(std::string_view text);

/// The text as one word of a shell command, with no control character in it.
std::string shell_word(std::string_view text);

/// As in "1 error" and "2 processes".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural_ending = "s");

/// The number of characters, which may be less than that of bytes.
std::size_t characters(std::string_view utf8);

std::string lower_case(std::string_view text);

/// The candidate that takes the fewest edits to reach. There must be at least one.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace clsan
