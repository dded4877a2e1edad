// Access chains and casts leave a pointer's bounds as they are, so only roots have bounds of their own:
//
//   a parameter                  the caller passes them, or the host for a kernel
//   a variable                   its address and its size
//   %p = OpPhi %a %L1 %b %L2     a phi of the bounds of %a and %b for each word, and likewise for a select
//   the result of a call         the callee returns them in the state
//   a load from a register       they are loaded from companion variables, which each store to it fills
//   any other load, or a number  they are looked up by the pointer's value

#include "compiler/spirv/provenance.h"

#include "device/abi/faults.h"
#include "device/abi/spirv.h"

namespace clsan::compiler::spirv {

bool takes_bounds(const Instruction& parameter, const Symbols& symbols) {
  return symbols.is_pointer(parameter.result) && !symbols.is_by_value(parameter.result);
}

bool Provenance::is_unknown(Id pointer) const {
  const Instruction& root = function_.symbols[function_.flow.root_of(pointer).id];
  switch (root.op) {
    case spv::OpVariable:
      return function_.flow.size_of_object(root.result) == 0;
    case spv::OpFunctionParameter:
      return !takes_bounds(root, function_.symbols) && function_.flow.size_of_object(root.result) == 0;
    case spv::OpConstantNull:
    case spv::OpPhi:
    case spv::OpSelect:
      return false;
    case spv::OpFunctionCall:
      if (function_.context.program.definition_of(*function_.definition.unit, root[0])) return false;
      break;
    case spv::OpLoad:
      if (function_.flow.register_at(root[0]) != 0) return false;
      break;
    default:
      break;
  }
  const Space space = function_.symbols.space_of(root.result);
  return !function_.contains(root) || space == Space::private_memory || space == Space::other;
}

Ids Provenance::constant_bounds(std::uint64_t size) {
  Ids words(function_.context.bounds_words(), builder_.number(0));
  words[abi::CLSAN_WORD_READABLE] = words[abi::CLSAN_WORD_WRITABLE] = builder_.number(size);
  words[abi::CLSAN_WORD_OBJECT] = builder_.number(abi::CLSAN_NULL_OBJECT);
  return words;
}

Ids Provenance::bounds_of(Id pointer) {
  const Instruction& root = function_.symbols[function_.flow.root_of(pointer).id];
  if (root.op == spv::OpConstantNull || root.op == spv::OpUndef)
    return constant_bounds(root.op == spv::OpUndef ? UINT64_MAX : 0);
  if (is_unknown(pointer)) {
    function_.summary.has_unchecked |= !function_.flow.is_built_in(root.result);
    return constant_bounds(UINT64_MAX);
  }
  const auto [known, is_new] = bounds_.try_emplace(root.result);
  if (is_new) {
    known->second = builder_.fresh(function_.context.bounds_words());
    undefined_.push_back(root.result);
  }
  return known->second;
}

Ids Provenance::plain_bounds_of_variable(Code code, Id variable) {
  Ids words = constant_bounds(function_.flow.size_of_object(variable));
  words[abi::CLSAN_WORD_BASE] = code.address_of(variable);
  words[abi::CLSAN_WORD_OBJECT] = builder_.number(function_.context.object_of(*function_.definition.unit, variable));
  return words;
}

void Provenance::finish() {
  while (!undefined_.empty()) {
    const Id root = undefined_.back();
    undefined_.pop_back();
    define(function_.symbols[root], Ids(bounds_[root]));
  }
}

void Provenance::define(const Instruction& root, const Ids& words) {
  if (function_.flow.size_of_object(root.result) != 0) return define_for_variable(root.result, words);
  if (root.op == spv::OpFunctionParameter) return;
  if (root.op == spv::OpPhi) return define_for_phi(root, words);
  Code code = function_.after(root);
  if (root.op == spv::OpSelect) {
    const Ids first = bounds_of(root[1]);
    const Ids second = bounds_of(root[2]);
    for (std::size_t at = 0; at < words.size(); ++at)
      code.number(spv::OpSelect, {root[0], first[at], second[at]}, words[at]);
  } else if (root.op == spv::OpFunctionCall &&
             function_.context.program.definition_of(*function_.definition.unit, root[0])) {
    code.take_returned_bounds(words);
  } else if (const Id loaded = root.op == spv::OpLoad ? function_.flow.register_at(root[0]) : 0) {
    const Ids companions = companions_of(loaded);
    for (std::size_t at = 0; at < words.size(); ++at) code.number(spv::OpLoad, {companions[at]}, words[at]);
  } else {
    resolve(root, words);
  }
}

void Provenance::define_for_variable(Id variable, const Ids& words) {
  Code code = function_.prologue();
  const Ids plain = plain_bounds_of_variable(code, variable);
  if (function_.context.twin.is_deep && function_.symbols.space_of(variable) == Space::local) {
    code.call("recall_local_variable", plain);
    return code.take_returned_bounds(words);
  }
  // OpCopyObject would become a variable in the driver's reader.
  for (std::size_t at = 0; at < words.size(); ++at)
    code.number(spv::OpIAdd, {plain[at], builder_.number(0)}, words[at]);
}

void Provenance::define_for_phi(const Instruction& phi, const Ids& words) {
  std::vector<Words> incoming(words.size());
  for (std::size_t pair = 0; pair < phi.operands.size(); pair += 2) {
    const Ids bounds = bounds_of(phi[pair]);
    for (std::size_t at = 0; at < words.size(); ++at)
      incoming[at].insert(incoming[at].end(), {bounds[at], phi[pair + 1]});
  }
  for (std::size_t at = 0; at < words.size(); ++at)
    function_.after(phi).number(spv::OpPhi, std::move(incoming[at]), words[at]);
}

Ids Provenance::companions_of(Id a_register) {
  if (const auto known = companions_.find(a_register); known != companions_.end()) return known->second;
  Ids variables(function_.context.bounds_words());
  for (Id& variable : variables) variable = function_.add_variable(builder_.number_type());
  const auto store = [&](Code code, const Ids& bounds) {
    for (std::size_t at = 0; at < bounds.size(); ++at)
      code.add({.op = spv::OpStore, .operands = {variables[at], bounds[at]}});
  };
  store(function_.prologue(), constant_bounds(0));
  for (const Instruction* access : function_.flow.accesses_to(a_register)) {
    if (access->op == spv::OpStore) store(function_.after(*access), bounds_of((*access)[1]));
  }
  return companions_[a_register] = variables;
}

void Provenance::resolve(const Instruction& root, const Ids& words) {
  function_.summary.resolves = true;
  const Space space = function_.symbols.space_of(root.result);
  const bool may_be_local = space == Space::local || space == Space::generic;
  Code code = function_.after(root);
  code.call("resolve",
            {code.address_of(root.result), builder_.number(space != Space::local), builder_.number(may_be_local)});
  code.take_returned_bounds(words);
}

}  // namespace clsan::compiler::spirv
