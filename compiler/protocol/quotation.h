#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "compiler/protocol/facts.h"

/// A whole program may stand on one line, so a Position quotes only the part of a long line that a report can show.
namespace clsan::compiler {

struct QuotedPart {
  std::size_t first;  ///< In bytes from the start of the line.
  std::size_t most_bytes;
};

/// A line that is short enough for the log is always quoted whole.
constexpr QuotedPart quoted_part(std::uint32_t column) {
  constexpr std::size_t kLongestWholeLine = 1000;
  constexpr std::size_t kBefore = 128;
  constexpr std::size_t kAfter = 200;
  if (column <= kLongestWholeLine) return {0, kLongestWholeLine + kAfter};
  return {column - 1 - kBefore, kBefore + kAfter};
}

/// The line in which `column` counts, with dots for the start that is not quoted.
inline std::string line_of(const Position& position) {
  return position.text.empty() ? "" : std::string(quoted_part(position.column).first, '.') + position.text;
}

/// Null bytes at the end do not count, as the compiler drops them.
inline std::uint64_t hash_of_text(std::string_view text) {
  return std::hash<std::string_view>{}(text.substr(0, text.find_last_not_of('\0') + 1));
}

}  // namespace clsan::compiler
