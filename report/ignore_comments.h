#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "report/finding.h"

/// Comments in kernel source such as `// clsan: ignore oob-read`. `words` are what they name, where "*" is everything.
namespace clsan::report {

bool is_ignored(Kind kind, std::span<const std::string> words);

/// Writes a note if one of the comment's words is no kind.
void check_ignore_comment(const std::string& file, std::uint32_t line, std::span<const std::string> words);

}  // namespace clsan::report
