#pragma once

#include <string>

#include "compiler/facts.h"

namespace clsan::checks {

/// What the text of an access adds to its facts. A macro may hide anything.
struct Spelling {
  bool may_be_atomic = false;
  /// The facts count an access to some lanes of a vector from the vector's start, which it need not touch.
  bool may_skip_lanes = false;
  std::string members;  ///< Such as ".position.x"; empty unless it ends in names alone.
};

Spelling spelling_of(const compiler::Access& access, const compiler::ParameterFacts& parameter);

}  // namespace clsan::checks
