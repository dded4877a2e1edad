#pragma once

#include "compiler/spirv/function_editor.h"

namespace clsan::compiler::spirv {

/// Follows unwritten values through one function of a deep twin, from the loads that may meet them.
class Poison {
 public:
  explicit Poison(FunctionEditor& function) : function_(function), builder_(function.builder) {}

  /// Returns the id under which the caller is to compute the load's poison.
  Id add_source(const Instruction& load);
  /// Adds the poison of all that is made from the sources, and reports it where it decides a branch.
  void spread();
  /// The poison of a value, after spread(). It is 0 for one that can have none.
  [[nodiscard]] Id of(Id value) const;

 private:
  void reach(const Instruction& instruction);
  Id or_clean(Id value);
  Id companion_of(Id a_register);
  void define(const Instruction& it, Id result);
  Id of_product(Code& code, Id left, Id right, bool zero_decides);
  Id where_it_lets(Code& code, Id value, bool zero_decides);

  FunctionEditor& function_;
  Builder& builder_;
  std::map<Id, Id> poisons_;
  std::set<Id> sources_;
  std::map<Id, Id> companions_;  ///< By register.
  Ids pending_;
};

}  // namespace clsan::compiler::spirv
