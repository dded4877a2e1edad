#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/protocol/facts.h"
#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// Finds the kernels that behave differently in another executable made from the same source, as a twin is: those
/// that use a program-scope variable, of which each executable has its own copy, and those that use sub-groups, whose
/// size a driver may choose anew. It also finds those whose results may rightly differ between devices, through the
/// order of atomics or through rounding. Functions and variables go by name, as they do for the linker.
class ExecutableTies {
 public:
  void add(const Frontend& unit);
  /// To be called once all units have been added.
  void describe(KernelFacts& kernel) const;

 private:
  void add_mentions(const std::string& by, const clang::Stmt* code);

  std::map<std::string, std::set<std::string>> mentions_;  ///< Has a key for each name that the program defines.
  std::set<std::string> mutable_variables_;
  std::set<std::string> order_dependent_functions_;
  std::set<std::string> rounding_functions_;
};

}  // namespace clsan::compiler
