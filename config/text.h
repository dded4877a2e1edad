#pragma once

#include <span>
#include <string>
#include <string_view>

/// Users' words in error messages.
namespace clsan::config {

/// The text with control characters and invalid UTF-8 written as \xNN, so that it cannot forge a line or drive a
/// terminal.
std::string printable(std::string_view text);

/// printable(), in single quotes.
std::string quote(std::string_view text);

std::string lower_case(std::string_view text);

/// The candidate that takes the fewest edits to reach. There must be at least one.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace clsan::config
