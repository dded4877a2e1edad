#pragma once

#include <map>
#include <set>

#include "compiler/spirv/symbols.h"

namespace clsan::compiler::spirv {

using Ids = std::vector<Id>;

Ids operator+(Ids first, const Ids& second);

/// Gathers what the twin of one module adds outside its functions, and in the end puts that twin together.
class Builder {
 public:
  Builder(const Module& original, const Symbols& symbols);

  Id fresh() { return bound_++; }
  Ids fresh(std::size_t count);

  /// The module's own declaration, if it has one.
  Id type(spv::Op op, const Words& operands = {});
  Id bool_type() { return type(spv::OpTypeBool); }
  /// Of 64 bits, like all numbers that the twin adds.
  Id number_type() { return type(spv::OpTypeInt, {64, 0}); }
  Id pointer_type(spv::StorageClass storage, Id pointee) { return type(spv::OpTypePointer, {storage, pointee}); }
  Id state_type() { return pointer_type(spv::StorageClassFunction, number_type()); }
  Id number(std::uint64_t value);
  Id null(Id of_type);

  /// The function clsan_spirv_<name> of device/spirv.cl.
  Id import(const std::string& name, const Ids& result_and_parameter_types);

  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void add_execution_mode(Words operands) {
    modes_.push_back({.op = spv::OpExecutionMode, .operands = std::move(operands)});
  }
  void decorate(Words operands) { decorations_.push_back({.op = spv::OpDecorate, .operands = std::move(operands)}); }
  /// For a value that an instruction with another id now computes.
  void move_decorations(Id from, Id to) { moved_[from] = to; }
  /// For a function with new parameters. Only other twins may find it, and only if it `stays_linked`.
  void hide(Id function, bool stays_linked);

  /// `functions` take the place of the original's.
  Module finish(std::vector<Function> functions) &&;

 private:
  [[nodiscard]] Instructions kept_globals(const std::vector<Function>& functions) const;

  const Module& original_;
  const Symbols& symbols_;
  Id bound_;
  std::map<std::pair<spv::Op, Words>, Id> types_;
  std::map<std::uint64_t, Id> numbers_;
  std::map<Id, Id> nulls_;
  std::map<std::string, Id> imports_;
  std::set<Word> capabilities_{spv::CapabilityAddresses, spv::CapabilityLinkage, spv::CapabilityInt64};
  Instructions modes_;
  Instructions decorations_;
  Instructions declarations_;
  std::vector<Function> prototypes_;
  std::map<Id, Id> moved_;
  std::set<Id> hidden_;
};

}  // namespace clsan::compiler::spirv
