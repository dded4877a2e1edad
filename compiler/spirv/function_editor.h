#pragma once

#include <functional>
#include <unordered_map>

#include "compiler/spirv/twin_context.h"

namespace clsan::compiler::spirv {

class FunctionEditor;

/// Appends instructions to one list. Where a `result` can be given, 0 stands for a fresh id.
class Code {
 public:
  Code(FunctionEditor& function, Instructions& list);

  void add(Instruction instruction) { list_.push_back(std::move(instruction)); }
  Id value(spv::Op op, Id type, Words operands, Id result = 0);
  /// A value of the type of numbers.
  Id number(spv::Op op, Words operands, Id result = 0) {
    return value(op, builder_.number_type(), std::move(operands), result);
  }
  Id test(spv::Op op, Words operands) { return value(op, builder_.bool_type(), std::move(operands)); }
  Id is_not_zero(Id a_number) { return test(spv::OpINotEqual, {a_number, builder_.number(0)}); }
  /// Widens one of the original's integers.
  Id number_from(Id integer);
  Id address_of(Id pointer);

  /// These call clsan_spirv_<name> with the state and the numbers.
  void call(const std::string& name, const Ids& numbers = {});
  Id ask(const std::string& name, const Ids& numbers = {}, Id result = 0);
  /// This passes a second pointer to private memory after the state.
  void call_with_table(const std::string& name, Id table, const Ids& numbers);

  /// Bounds are returned at the start of the state.
  void return_bounds(const Ids& bounds);
  void take_returned_bounds(const Ids& results);

  /// Each side returns its value. With a `type`, the value of the side that ran becomes `result`.
  void branch(Id condition, const std::function<Id()>& taken, const std::function<Id()>& not_taken, Id type = 0,
              Id result = 0);

 private:
  Id word_of_state(std::size_t index);

  FunctionEditor& function_;
  Builder& builder_;
  Instructions& list_;
};

/// Collects what is to be added to one function, in any order, and in the end weaves it into the original.
class FunctionEditor {
 public:
  FunctionEditor(TwinContext& its_context, Builder& its_builder, const Definition& its_definition);
  FunctionEditor(const FunctionEditor&) = delete;

  /// The start of a kernel, which makes the state. All the rest comes after it.
  Code entry() { return {*this, entry_}; }
  Code prologue() { return {*this, prologue_}; }
  Code before(const Instruction& instruction) { return {*this, edits_[&instruction].before}; }
  Code in_place_of(const Instruction& instruction) { return {*this, edits_[&instruction].instead}; }
  /// Only a phi may follow a phi.
  Code after(const Instruction& instruction) { return {*this, edits_[&instruction].after}; }

  Id add_variable(Id type);
  Id add_parameter(Id type, Id id = 0);

  [[nodiscard]] const Instructions& body() const { return definition.function->body; }
  /// Whether the instruction is one of this function's.
  [[nodiscard]] bool contains(const Instruction& instruction) const;

  Function finish();

  TwinContext& context;
  Builder& builder;
  const Definition& definition;
  const Symbols& symbols = definition.unit->symbols;
  const DataFlow& flow = definition.unit->flow;
  const Id state = builder.fresh();
  const bool has_generic_addresses;  ///< Each address is that of the generic pointer, so that all can be compared.
  FunctionSummary summary;

 private:
  struct Edit {
    Instructions before;
    Instructions instead;
    Instructions after;
  };

  void weave(const Instruction& instruction, Instructions& woven);

  Instructions parameters_;
  Instructions variables_;
  Instructions entry_;
  Instructions prologue_;
  std::unordered_map<const Instruction*, Edit> edits_;
};

/// Gives the function these parameters after its own, and no longer calls it free of side effects.
void add_parameters(Function& function, const Instructions& added, Builder& builder);

}  // namespace clsan::compiler::spirv
