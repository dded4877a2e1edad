#include "checks/spelling.h"

#include <algorithm>
#include <cctype>

#include "shadow/signature.h"

namespace clsan::checks {
namespace {

/// The text without blanks and without what is inside brackets: "points[].x" or "atomic_inc()".
std::string outline_of(const compiler::Position& position) {
  if (position.column == 0 || position.column > position.text.size()) return {};
  std::string outline;
  int depth = 0;
  for (const char letter : std::string_view{position.text}.substr(position.column - 1, position.length)) {
    if (letter == ']' || letter == ')') --depth;
    if (depth <= 0 && !std::isspace(static_cast<unsigned char>(letter))) outline += letter;
    if (letter == '[' || letter == '(') ++depth;
  }
  return outline;
}

bool holds_scalars(const compiler::ParameterFacts& parameter) {
  const auto number = shadow::Number::named(parameter.built_in);
  return number && number->lanes == 1 && !parameter.is_recast;
}

}  // namespace

Spelling spelling_of(const compiler::Access& access, const compiler::ParameterFacts& parameter) {
  const std::string outline = outline_of(access.position);
  if (outline.starts_with("vload") || outline.starts_with("vstore") || outline.starts_with("async_")) return {};
  if (outline.starts_with("atom")) return {.may_be_atomic = true};

  const size_t member = std::min(outline.find('.'), outline.find("->"));
  const auto subscripts = std::ranges::count(outline, '[');
  const bool is_call_or_macro = member == std::string::npos && subscripts == 0 && !outline.starts_with('*');
  const bool is_element = member == std::string::npos && (outline.starts_with('*') || subscripts == 1) &&
                          !outline.ends_with("][]") && !outline.ends_with(")[]");
  Spelling spelling{.may_be_atomic = is_call_or_macro, .may_skip_lanes = !is_element && !holds_scalars(parameter)};
  if (member != std::string::npos && outline.find_first_of("[(", member) == std::string::npos) {
    spelling.members = outline.substr(member);
  }
  return spelling;
}

}  // namespace clsan::checks
