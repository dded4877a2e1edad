#pragma once

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>

#include "compiler/protocol/protocol.h"
#include "compiler/protocol/twin.h"
#include "support/process.h"

namespace clsan::compiler {

inline Facts facts_of(const Request& request) {
  const auto outcome = testing::run_process({.arguments = {CLSAN_COMPILER, "facts"}, .input = encode(request)});
  if (outcome.status != 0) throw std::runtime_error("status " + std::to_string(outcome.status) + ": " + outcome.err);
  return decode<Facts>(outcome.out);
}

inline Facts facts_of(const Unit& unit) { return facts_of(Request{{unit}}); }

inline Twin twin_of(const TwinRequest& request) {
  const auto outcome = testing::run_process({.arguments = {CLSAN_COMPILER, "twin"}, .input = encode(request)});
  if (outcome.status != 0) throw std::runtime_error("status " + std::to_string(outcome.status) + ": " + outcome.err);
  return decode<Twin>(outcome.out);
}

/// Of a source that must have neither errors nor flaws.
inline ParameterFacts first_parameter(const Unit& unit) {
  const Facts facts = facts_of(unit);
  if (!facts.errors.empty()) throw std::runtime_error(facts.errors[0] + " in " + unit.source);
  if (!facts.flaws.empty()) throw std::runtime_error(facts.flaws[0].message + " in " + unit.source);
  return facts.kernels.at(0).parameters.at(0);
}

}  // namespace clsan::compiler
