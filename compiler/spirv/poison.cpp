// Optimised code loads unwritten memory for no harm all the time: it copies padding, loads a whole vector for one lane,
// and loads both sides of a condition before it selects one. So a load is no fault yet. Its value gets a poison, which
// is 0 unless every byte was unwritten, and so does each value that is made from it:
//
//   %x = OpLoad %p                   poison of %x = what shadow memory says
//   %y = OpSelect %c %x %zero        poison of %y = %c ? poison of %x : 0
//   %z = OpFAdd %y %w                poison of %z = that of %y, marked as computed
//   OpStore %out %z                  a fault, if %z has a computed poison and %out is in a buffer
//
// Wherever written and unwritten parts may be put together, the result counts as written. That can hide a fault, but
// never invents one.

#include "compiler/spirv/poison.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "compiler/spirv/instructions.h"
#include "device/abi/poison.h"

namespace clsan::compiler::spirv {
namespace {

enum class Rule : std::uint8_t {
  clean,
  copy,  ///< Of the first operand.
  phi,
  select,
  any,           ///< It is computed from all its operands.
  product,       ///< The same, unless a written zero decides it alone.
  logical_or,    ///< The same, unless a written `true` does.
  multiply_add,  ///< A product, and a sum of that and the third.
};

Rule rule_for_function(Word function, std::size_t operands) {
  using namespace OpenCLLIB;
  if (function == Fma || function == Mad) return Rule::multiply_add;
  const bool is_arithmetic =
      operands == 1 || function == Pow || function == Hypot || function == Fmax || function == Fmin;
  return is_arithmetic && function != Printf ? Rule::any : Rule::clean;
}

Rule rule_for(const Instruction& it, const Symbols& symbols) {
  if (const auto function = symbols.opencl_function(it)) return rule_for_function(*function, it.from(2).size());
  switch (it.op) {
    case spv::OpBitcast:
    case spv::OpCopyObject:
    case spv::OpCompositeExtract:
    case spv::OpVectorExtractDynamic:
    case spv::OpUConvert:
    case spv::OpSConvert:
    case spv::OpConvertUToPtr:
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr:
      return Rule::copy;
    case spv::OpPhi:
      return Rule::phi;
    case spv::OpSelect:
      return symbols.is_of_kind(it[0], spv::OpTypeBool) ? Rule::select : Rule::clean;
    case spv::OpIMul:
    case spv::OpFMul:
    case spv::OpLogicalAnd:
      return Rule::product;
    case spv::OpLogicalOr:
      return Rule::logical_or;
    default:
      const auto is_between = [&](spv::Op first, spv::Op last) { return it.op >= first && it.op <= last; };
      const bool computes = is_between(spv::OpConvertFToU, spv::OpFConvert) ||
                            is_between(spv::OpSNegate, spv::OpFMod) ||
                            is_between(spv::OpIsNan, spv::OpFUnordGreaterThanEqual) || is_access_chain(it.op);
      return computes ? Rule::any : Rule::clean;
  }
}

}  // namespace

Id Poison::add_source(const Instruction& load) {
  sources_.insert(load.result);
  reach(load);
  return poisons_[load.result];
}

void Poison::reach(const Instruction& instruction) {
  if (poisons_.contains(instruction.result) || !function_.contains(instruction)) return;
  poisons_[instruction.result] = builder_.fresh();
  pending_.push_back(instruction.result);
}

Id Poison::of(Id value) const {
  const auto found = poisons_.find(value);
  return found == poisons_.end() ? 0 : found->second;
}

Id Poison::or_clean(Id value) { return of(value) != 0 ? of(value) : builder_.number(0); }

Id Poison::companion_of(Id a_register) {
  if (const auto known = companions_.find(a_register); known != companions_.end()) return known->second;
  const Id variable = companions_[a_register] = function_.add_variable(builder_.number_type());
  function_.prologue().add({.op = spv::OpStore, .operands = {variable, builder_.number(0)}});
  for (const Instruction* access : function_.flow.accesses_to(a_register)) {
    if (access->op == spv::OpLoad) reach(*access);
  }
  return variable;
}

void Poison::spread() {
  while (!pending_.empty()) {
    const Id value = pending_.back();
    pending_.pop_back();
    for (const Instruction* user : function_.flow.users_of(value)) {
      const Id kept_in = user->op == spv::OpStore && (*user)[1] == value ? function_.flow.register_at((*user)[0]) : 0;
      if (kept_in != 0) companion_of(kept_in);
      if (rule_for(*user, function_.symbols) != Rule::clean) reach(*user);
    }
  }
  for (const Instruction& it : function_.body()) {
    if (of(it.result) != 0 && !sources_.contains(it.result)) define(it, of(it.result));
    if (const Id kept_in = it.op == spv::OpStore ? function_.flow.register_at(it[0]) : 0; companions_.contains(kept_in))
      function_.after(it).add({.op = spv::OpStore, .operands = {companions_[kept_in], or_clean(it[1])}});
    if ((it.op == spv::OpBranchConditional || it.op == spv::OpSwitch) && of(it[0]) != 0) {
      const std::uint32_t site = function_.context.add_site({}, function_.definition, it, it[0]);
      function_.before(it).call("use",
                                {builder_.number(abi::clsan_pack_use(site, abi::CLSAN_AS_CONDITION)), of(it[0])});
    }
  }
}

/// Whether an operand lets the other one count, in all its lanes.
Id Poison::where_it_lets(Code& code, Id value, bool zero_decides) {
  const Symbols& symbols = function_.symbols;
  const Id type = symbols.type_of(value);
  const spv::Op lane = symbols[symbols.lane_of(type)].op;
  const bool is_vector = symbols.lanes_of(type) > 1;
  const Id result = is_vector ? builder_.type(spv::OpTypeVector, {builder_.bool_type(), symbols.lanes_of(type)})
                              : builder_.bool_type();
  const spv::Op compare = !zero_decides             ? spv::OpLogicalEqual
                          : lane == spv::OpTypeBool ? spv::OpLogicalNotEqual
                          : lane == spv::OpTypeInt  ? spv::OpINotEqual
                                                    : spv::OpFUnordNotEqual;
  const Id lanes = code.value(compare, result, {value, builder_.null(type)});
  return is_vector ? code.test(spv::OpAll, {lanes}) : lanes;
}

Id Poison::of_product(Code& code, Id left, Id right, bool zero_decides) {
  const auto share = [&](Id own, Id other) {
    if (of(own) == 0) return builder_.number(0);
    const Id counts =
        code.test(spv::OpLogicalOr, {where_it_lets(code, other, zero_decides), code.is_not_zero(or_clean(other))});
    return code.number(spv::OpSelect, {counts, of(own), builder_.number(0)});
  };
  return code.ask("computed", {share(left, right), share(right, left)});
}

void Poison::define(const Instruction& it, Id result) {
  Code code = function_.after(it);
  const Id clean = builder_.number(0);
  if (it.op == spv::OpLoad) {
    code.number(spv::OpLoad, {companion_of(function_.flow.register_at(it[0]))}, result);
    return;
  }
  Id poison = clean;
  switch (const Rule rule = rule_for(it, function_.symbols)) {
    case Rule::phi: {
      Words incoming = it.operands;
      for (std::size_t at = 0; at < incoming.size(); at += 2) incoming[at] = or_clean(incoming[at]);
      code.number(spv::OpPhi, std::move(incoming), result);
      return;
    }
    case Rule::select:
      poison = code.number(spv::OpSelect, {it[0], or_clean(it[1]), or_clean(it[2])});
      if (of(it[0]) != 0) poison = code.number(spv::OpSelect, {code.is_not_zero(of(it[0])), of(it[0]), poison});
      break;
    case Rule::any:
      for (const Id operand : id_operands(it)) {
        if (of(operand) != 0) poison = code.ask("computed", {poison, of(operand)});
      }
      break;
    case Rule::product:
    case Rule::logical_or:
      poison = of_product(code, it[0], it[1], rule == Rule::product);
      break;
    case Rule::multiply_add:
      poison = code.ask("computed", {of_product(code, it[2], it[3], true), or_clean(it[4])});
      break;
    default:
      poison = or_clean(it[0]);
  }
  code.number(spv::OpBitwiseOr, {poison, clean}, result);
}

}  // namespace clsan::compiler::spirv
