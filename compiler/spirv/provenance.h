#pragma once

#include "compiler/spirv/function_editor.h"

namespace clsan::compiler::spirv {

/// Whether a call passes bounds for this parameter.
bool takes_bounds(const Instruction& parameter, const Symbols& symbols);

/// Gives each pointer of one function the bounds of the memory that it came from, as the words of device/abi/spirv.h.
class Provenance {
 public:
  explicit Provenance(FunctionEditor& function) : function_(function), builder_(function.builder) {}

  /// They are defined wherever the pointer is, once finish() has run. Those of a parameter are left to the caller.
  Ids bounds_of(Id pointer);
  /// Whether nothing can be found out about the pointer, so that a check would always pass.
  [[nodiscard]] bool is_unknown(Id pointer) const;
  /// Without cells.
  Ids plain_bounds_of_variable(Code code, Id variable);

  void finish();

 private:
  Ids constant_bounds(std::uint64_t size);
  /// The variables that hold the bounds of what a register holds.
  Ids companions_of(Id a_register);
  void define(const Instruction& root, const Ids& words);
  void define_for_variable(Id variable, const Ids& words);
  void define_for_phi(const Instruction& phi, const Ids& words);
  void resolve(const Instruction& root, const Ids& words);

  FunctionEditor& function_;
  Builder& builder_;
  std::map<Id, Ids> bounds_;  ///< By root.
  std::map<Id, Ids> companions_;
  Ids undefined_;  ///< Roots whose words have no instructions yet.
};

}  // namespace clsan::compiler::spirv
