#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clsan {

struct OptionWord {
  std::string text;             ///< Without its quotes and escapes.
  std::string_view as_written;  ///< In the options that were split.
};

/// Splits the options of clBuildProgram as drivers do.
std::vector<OptionWord> option_words(std::string_view options);

}  // namespace clsan
