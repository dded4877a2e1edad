#include "report/symbols/function_name.h"

#include <cstddef>

namespace clsan::report {

std::string plain_name(std::string_view function) {
  // Python has names such as <module>.
  if (function.starts_with('<')) return std::string(function);

  std::string name;
  std::size_t depth = 0;
  bool has_had_parameters = false;
  bool in_qualifiers = false;
  for (const char letter : function) {
    if (std::string_view("(<[{").find(letter) != std::string_view::npos) {
      ++depth;
    } else if (depth > 0) {
      if (std::string_view(")>]}").find(letter) != std::string_view::npos) --depth;
      has_had_parameters = depth == 0 && letter == ')';
    } else if (letter == '.') {
      break;  // As in step.isra.0.
    } else if (letter == ' ') {
      // A blank follows the return type, or comes before a qualifier such as const.
      in_qualifiers = has_had_parameters;
      if (!in_qualifiers) name.clear();
    } else if (letter == ':' || !in_qualifiers) {
      in_qualifiers = has_had_parameters = false;
      name += letter;
    }
  }
  return name;
}

}  // namespace clsan::report
