#include "compiler/spirv/builder.h"

#include <algorithm>

#include "compiler/spirv/normalise.h"

namespace clsan::compiler::spirv {
namespace {

Words linkage(Id function, const std::string& name, spv::LinkageType type) {
  return Words{function, spv::DecorationLinkageAttributes} + literal(name) + Words{type};
}

void insert(Instructions& into, Instructions::iterator at, const Instructions& added) {
  into.insert(at, added.begin(), added.end());
}

}  // namespace

Ids operator+(Ids first, const Ids& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Builder::Builder(const Module& original, const Symbols& symbols)
    : original_(original), symbols_(symbols), bound_(original.bound) {
  for (const Instruction& global : original.globals) {
    if (declares_type(global.op)) types_.try_emplace({global.op, global.operands}, global.result);
  }
}

Ids Builder::fresh(std::size_t count) {
  Ids ids(count);
  std::ranges::generate(ids, [&] { return fresh(); });
  return ids;
}

Id Builder::type(spv::Op op, const Words& operands) {
  const auto [known, is_new] = types_.try_emplace({op, operands}, bound_);
  if (is_new) declarations_.push_back({.op = op, .result = fresh(), .operands = operands});
  return known->second;
}

Id Builder::number(std::uint64_t value) {
  const Id of_type = number_type();
  const auto [known, is_new] = numbers_.try_emplace(value, bound_);
  if (is_new)
    declarations_.push_back(
        {spv::OpConstant, of_type, fresh(), {static_cast<Word>(value), static_cast<Word>(value >> 32)}});
  return known->second;
}

Id Builder::null(Id of_type) {
  const auto [known, is_new] = nulls_.try_emplace(of_type, bound_);
  if (is_new) declarations_.push_back({spv::OpConstantNull, of_type, fresh()});
  return known->second;
}

Id Builder::import(const std::string& name, const Ids& result_and_parameter_types) {
  if (const auto known = imports_.find(name); known != imports_.end()) return known->second;
  const Ids& types = result_and_parameter_types;
  const Id signature = type(spv::OpTypeFunction, types);
  Function& prototype = prototypes_.emplace_back(Instruction{spv::OpFunction, types[0], fresh(), {0, signature}});
  for (const Id parameter : std::span{types}.subspan(1))
    prototype.parameters.push_back({spv::OpFunctionParameter, parameter, fresh()});
  decorate(linkage(prototype.id(), "clsan_spirv_" + name, spv::LinkageTypeImport));
  return imports_[name] = prototype.id();
}

// Drivers also go by names: they take "spirv.llvm_memset" for an intrinsic, and a kernel's namesake for that kernel.
void Builder::hide(Id function, bool stays_linked) {
  hidden_.insert(function);
  if (!stays_linked) return;
  const auto type = symbols_.is_imported(function) ? spv::LinkageTypeImport : spv::LinkageTypeExport;
  decorate(linkage(function, "clsan_twin_of_" + symbols_.link_name(function), type));
}

Instructions Builder::kept_globals(const std::vector<Function>& functions) const {
  std::set<Id> kept;
  for (const Function& function : functions) kept.insert(function.id());
  std::set<Id> gone;
  for (const Function& function : original_.functions) {
    if (!kept.contains(function.id())) add_ids(function, gone);
  }
  Instructions globals = original_.globals;
  forget(globals, gone);
  std::erase_if(globals, [&](const Instruction& global) {
    const bool names = global.op == spv::OpName || is_decoration(global, spv::DecorationLinkageAttributes);
    // A promise that memory is there would let the driver load it before the check.
    return (names && hidden_.contains(global[0])) || is_decoration(global, spv::DecorationMaxByteOffset);
  });
  for (Instruction& global : globals) {
    if (is_annotation(global) && moved_.contains(global[0])) global.operands[0] = moved_.at(global[0]);
  }
  return globals;
}

Module Builder::finish(std::vector<Function> functions) && {
  Instructions globals = kept_globals(functions);
  insert(globals, globals.end(), declarations_);
  insert(globals, std::ranges::find_if(globals, declares_type, &Instruction::op), decorations_);
  const auto last_entry = std::ranges::find(globals.rbegin(), globals.rend(), spv::OpEntryPoint, &Instruction::op);
  insert(globals, last_entry.base(), modes_);
  for (const Instruction& global : globals) {
    if (global.op == spv::OpCapability) capabilities_.erase(global[0]);
  }
  constexpr Word kFirstWithSubGroups = 0x10100;
  const Word version = std::max(original_.version, modes_.empty() ? 0 : kFirstWithSubGroups);
  for (const Word capability : capabilities_)
    globals.insert(globals.begin(), {.op = spv::OpCapability, .operands = {capability}});
  std::ranges::move(functions, std::back_inserter(prototypes_));
  return {version, original_.generator, bound_, std::move(globals), std::move(prototypes_)};
}

}  // namespace clsan::compiler::spirv
