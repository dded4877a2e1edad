#include "compiler/tool/passes/poison_variables.h"

#include "device/abi/poison.h"

namespace clsan::compiler {
namespace {

constexpr unsigned kBitsOfLaneNumber = 4;

bool are_consecutive(llvm::ArrayRef<std::uint32_t> lanes) {
  return llvm::all_of(llvm::enumerate(lanes),
                      [&](const auto& lane) { return lane.value() == lanes[0] + lane.index(); });
}

}  // namespace

Code or_clean(const Code& poison) { return poison.empty() ? "CLSAN_CLEAN" : poison; }

Code spell_slots(std::uint32_t slots) { return code::spell(slots) + "U"; }

std::uint32_t slots_of_lanes(llvm::ArrayRef<std::uint32_t> lanes) {
  std::uint32_t slots = 0;
  for (const std::uint32_t lane : lanes) slots |= 1U << lane;
  return slots;
}

Code gather_lanes(const Code& poison, llvm::ArrayRef<std::uint32_t> lanes) {
  if (poison.empty() || lanes.empty()) return "";
  if (are_consecutive(lanes)) return code::call("clsan_move", poison, lanes[0], low_slots(lanes.size()), 0);
  std::uint64_t pattern = 0;
  for (const auto& [to, from] : llvm::enumerate(lanes)) pattern |= std::uint64_t{from} << kBitsOfLaneNumber * to;
  return code::call("clsan_gather", poison, code::spell(pattern) + "UL", low_slots(lanes.size()));
}

Code scatter_lanes(const Code& poison, llvm::ArrayRef<std::uint32_t> lanes) {
  if (poison.empty() || lanes.empty()) return "";
  if (are_consecutive(lanes)) return code::call("clsan_move", poison, 0, low_slots(lanes.size()), lanes[0]);
  std::uint64_t pattern = 0;
  for (const auto& [from, to] : llvm::enumerate(lanes)) pattern |= std::uint64_t{from} << kBitsOfLaneNumber * to;
  return code::call("clsan_gather", poison, code::spell(pattern) + "UL", slots_of_lanes(lanes));
}

bool PoisonVariables::has(const clang::Expr& lvalue) const {
  return flow_.reaches(variable_around(&lvalue, function_.ast));
}

Code PoisonVariables::index_for(const clang::Expr& index) {
  const Code& name = indices_[&index] = function_.fresh("index");
  function_.prologue += "ulong " + name + " = 0;\n";
  return name;
}

std::uint64_t PoisonVariables::word_count(clang::QualType type) {
  return llvm::divideCeil(flow_.slots.of(type).size, std::uint64_t{abi::CLSAN_SLOTS});
}

const Code& PoisonVariables::words_of(const clang::VarDecl& variable) {
  const auto [entry, is_new] = words_.try_emplace(&variable);
  if (is_new) {
    entry->second = function_.fresh("poison");
    function_.prologue +=
        "clsan_Poison " + entry->second + "[" + code::spell(word_count(variable.getType())) + "] = {};\n";
  }
  return entry->second;
}

Code PoisonVariables::span_of(const clang::VarDecl& variable) {
  if (borrows(&variable)) return loans_.at(&variable) + ".words, " + loans_.at(&variable) + ".count";
  return words_of(variable) + ", " + code::spell(word_count(variable.getType()));
}

Code PoisonVariables::lend(const clang::Expr& argument) {
  const clang::VarDecl* lender = lender_of(argument, function_.ast);
  const std::optional<Place> place = flow_.reaches(lender) ? place_of(*lent_by(argument)) : std::nullopt;
  // With a count of 0, any word will do.
  if (!place) return code::call("clsan_lend", Code(code::kContext) + "->passed", 0, 0, 0, 0);
  const Code object = borrows(lender) ? loans_.at(lender) + ".object" : code::spell(object_of(*lender).value_or(0));
  return code::call("clsan_lend", span_of(*lender), object, place->slot.code(), place->byte.code());
}

void PoisonVariables::borrow(const clang::ParmVarDecl& parameter, const Code& loan) {
  const Code& name = loans_[&parameter] = function_.fresh("loan");
  function_.prologue += "const clsan_Loan " + name + " = " + loan + ";\n";
}

std::optional<PoisonVariables::Place> PoisonVariables::place_of(const clang::Expr& lvalue) {
  const AccessStep step = last_step_of(&lvalue, function_.ast);
  if (!step.base) {
    const clang::VarDecl* variable = named_variable(&lvalue);
    if (!borrows(variable)) return Place{variable, lvalue.getType()};
    const Code& loan = loans_.at(variable);
    return Place{
        variable, lvalue.getType()->getPointeeType(), {0, " + " + loan + ".slot"}, {0, " + " + loan + ".byte"}};
  }
  std::optional<Place> place = place_of(*step.base->IgnoreParenImpCasts());
  if (!place || step.kind == AccessStep::Kind::dereference) return place;
  if (step.kind == AccessStep::Kind::swizzle) {
    place->lanes = lanes_in(&lvalue, function_.ast);
    return place->lanes.empty() ? std::nullopt : place;
  }
  place->type = lvalue.getType();
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(lvalue.IgnoreParens())) {
    const auto offset = flow_.slots.offset_of(*member->getMemberDecl());
    if (!offset) return std::nullopt;
    place->slot.constant += *offset;
    place->byte.constant += step.offset;
    return place;
  }
  const auto advance = [&](Sum& sum, std::uint64_t stride) {
    if (const auto index = indices_.find(step.index); index != indices_.end()) {
      sum.terms += " + " + index->second + " * " + code::spell(stride);
    } else if (const auto constant = step.index->getIntegerConstantExpr(function_.ast)) {
      sum.constant += constant->extOrTrunc(UINT64_WIDTH).getZExtValue() * stride;
    }
  };
  advance(place->slot, flow_.slots.of(place->type).size);
  advance(place->byte, size_of(place->type, function_.ast));
  return place;
}

std::optional<std::uint32_t> PoisonVariables::object_of(const clang::VarDecl& variable) {
  if (!flow_.starts_unwritten(variable)) return std::nullopt;
  const auto kind = variable.getType()->isArrayType() ? Declared::Kind::array : Declared::Kind::variable;
  const std::uint32_t object = abi::CLSAN_FIRST_DECLARED + function_.provenance.declared_index(variable, kind);
  return abi::clsan_fits_origin(object) ? std::optional(object) : std::nullopt;
}

Code PoisonVariables::origin_of(const clang::Expr& lvalue, const Place& place) {
  const auto object = object_of(*place.variable);
  if (!object && !borrows(place.variable)) return "0";
  MemoryAccess access = access_to(&lvalue, path_of(&lvalue, function_.ast), function_.ast);
  access.reads = true;
  return code::call("clsan_pack_origin", function_.add_site(access),
                    object ? code::spell(*object) : loans_.at(place.variable) + ".object", place.byte.code());
}

Code PoisonVariables::read(const clang::Expr& lvalue) {
  const std::optional<Place> place = place_of(lvalue);
  if (!place || !flow_.slots.of(place->type).fit_in_word()) return "";
  const clang::VarDecl& variable = *place->variable;
  const bool is_whole = named_variable(&lvalue) && !flow_.starts_unwritten(variable);
  if (is_whole) return words_of(variable) + "[0]";
  const Code poison = code::call("clsan_recall", span_of(variable), place->slot.code(),
                                 spell_slots(flow_.slots.of(place->type).used), origin_of(lvalue, *place));
  return place->lanes.empty() ? poison : gather_lanes(poison, place->lanes);
}

Code PoisonVariables::write(const clang::Expr& lvalue, const Code& poison) {
  const std::optional<Place> place = place_of(lvalue);
  return place ? write(*place, poison) : "(void)0";
}

Code PoisonVariables::write(const clang::VarDecl& variable, std::uint64_t slot, clang::QualType type,
                            const Code& poison) {
  return write(Place{.variable = &variable, .type = type, .slot = {slot}}, poison);
}

Code PoisonVariables::write(const Place& place, const Code& poison) {
  const clang::QualType whole = place.variable->getType();
  const auto assign = [&](const Code& first, std::uint32_t slots, const Code& value) {
    return code::call("clsan_assign", span_of(*place.variable), first, spell_slots(slots), or_clean(value));
  };
  if (!place.lanes.empty())
    return assign(place.slot.code(), slots_of_lanes(place.lanes), scatter_lanes(poison, place.lanes));
  const Slots slots = flow_.slots.of(place.type);
  if (slots.fit_in_word()) {
    const bool is_whole = !whole->isArrayType() && !borrows(place.variable) &&
                          function_.ast.hasSameUnqualifiedType(place.type, whole) &&
                          !flow_.starts_unwritten(*place.variable);
    return is_whole ? words_of(*place.variable) + "[0] = " + or_clean(poison)
                    : assign(place.slot.code(), slots.used, poison);
  }
  // A larger struct has no poison as a value.
  std::vector<Code> steps{"(void)0"};
  for (std::uint64_t slot = 0; slot < slots.size; slot += abi::CLSAN_SLOTS)
    steps.push_back(assign(place.slot.code() + " + " + code::spell(slot), UINT32_MAX, ""));
  return code::join(steps, ", ");
}

Code PoisonVariables::reset(const clang::VarDecl& variable) {
  const std::uint64_t size = flow_.slots.of(variable.getType()).size;
  const bool is_unwritten = object_of(variable).has_value();
  std::vector<Code> steps;
  for (std::uint64_t slot = 0; slot < size; slot += abi::CLSAN_SLOTS) {
    steps.push_back(words_of(variable) + "[" + code::spell(slot / abi::CLSAN_SLOTS) +
                    "] = " + code::call("clsan_poison", 0, spell_slots(is_unwritten ? low_slots(size - slot) : 0)));
  }
  return code::join(steps, ", ");
}

}  // namespace clsan::compiler
