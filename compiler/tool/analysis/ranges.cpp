// Interval arithmetic on the expressions that make an index. It knows constants, local ids, variables that are never
// assigned, and the counters of counted loops. With groups of at most 64 work-items, in
//
//   for (int k = 0; k < 4; k++) tile[k * 64 + get_local_id(0)] = 0;
//
// k lies in 0..3 and the index in 0..255, so a tile of 256 elements needs no check.

#include "compiler/tool/analysis/ranges.h"

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {

using llvm::dyn_cast;

// Ranges stay below 2^31, so that no arithmetic on two of them overflows here.
bool Ranges::fits(std::int64_t value, clang::QualType type) const {
  const unsigned bits = context_.getIntWidth(type) - (type->isSignedIntegerOrEnumerationType() ? 1 : 0);
  return value >= 0 && value < std::int64_t{1} << std::min(bits, 31U);
}

std::optional<Ranges::Range> Ranges::of(const clang::Expr* expression) const {
  if (!expression || !expression->getType()->isIntegerType()) return std::nullopt;
  const auto range = before_wrapping(expression->IgnoreParens());
  return range && range->low >= 0 && fits(range->high, expression->getType()) ? range : std::nullopt;
}

std::optional<Ranges::Range> Ranges::before_wrapping(const clang::Expr* expression) const {
  if (const auto* cast = dyn_cast<clang::CastExpr>(expression)) return of(cast->getSubExpr());
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expression)) return of_operation(*operation);
  if (const auto* call = dyn_cast<clang::CallExpr>(expression)) return of_call(*call);
  if (const auto known = variables_.find(named_variable(expression)); known != variables_.end()) return known->second;
  clang::Expr::EvalResult constant;
  if (!expression->EvaluateAsInt(constant, context_)) return std::nullopt;
  const auto value = constant.Val.getInt().tryExtValue();
  return value ? std::optional(Range{*value, *value}) : std::nullopt;
}

std::optional<Ranges::Range> Ranges::of_operation(const clang::BinaryOperator& operation) const {
  const auto a = of(operation.getLHS());
  const auto b = of(operation.getRHS());
  const bool relies = (a && a->relies_on_group) || (b && b->relies_on_group);
  const bool is_unsigned = operation.getType()->isUnsignedIntegerType();
  const auto op = operation.getOpcode();
  if (op == clang::BO_And && (a || b)) {
    const Range& least = !a || (b && b->high <= a->high) ? *b : *a;
    return Range{0, least.high, least.relies_on_group};
  }
  if (op == clang::BO_Rem && b && b->low > 0 && (a || is_unsigned)) {
    return Range{0, b->high - 1, b->relies_on_group || (relies && !is_unsigned)};
  }
  if (!a || !b) return std::nullopt;
  if (op == clang::BO_Add) return Range{a->low + b->low, a->high + b->high, relies};
  if (op == clang::BO_Sub) return Range{a->low - b->high, a->high - b->low, relies};
  if (op == clang::BO_Mul) return Range{a->low * b->low, a->high * b->high, relies};
  if (op == clang::BO_Div && b->low > 0) return Range{a->low / b->high, a->high / b->low, relies};
  if (op == clang::BO_Shl && b->high < 31) return Range{a->low << b->low, a->high << b->high, relies};
  if (op == clang::BO_Shr && b->high < 31) return Range{a->low >> b->high, a->high >> b->low, relies};
  return std::nullopt;
}

std::optional<Ranges::Range> Ranges::of_call(const clang::CallExpr& call) const {
  const Builtin* builtin = called_builtin(call);
  if (!builtin || builtin->kind != Builtin::Kind::query || !builtin->op) return std::nullopt;
  const auto dimension = of(call.getArg(0));
  if (!dimension || dimension->low != dimension->high || dimension->low > 2) return std::nullopt;
  const std::int64_t largest = largest_group_.at(dimension->low);
  if (largest == 0) return std::nullopt;
  if (builtin->asks(Formula::Op::local_id)) return Range{0, largest - 1, true};
  if (builtin->asks(Formula::Op::local_size)) return Range{1, largest, true};
  return std::nullopt;
}

void Ranges::declare(const clang::VarDecl& variable) {
  if (function_.assigned.contains(&variable) || function_.aliased.contains(&variable)) return;
  if (const auto range = of(variable.getInit())) variables_[&variable] = *range;
}

std::optional<Ranges::Range> Ranges::of_counter(const clang::ForStmt& loop, const CountedLoop& counted) const {
  const clang::VarDecl* counter = counted.counter;
  if (!counter->hasLocalStorage() || is_in_local_memory(counter->getType()) ||
      llvm::isa<clang::ParenExpr>(loop.getInc()))
    return std::nullopt;
  const auto step = counted.step ? of(counted.step) : Range{1, 1};
  const auto first = of(counted.first);
  const auto limit = of(counted.limit);
  if (!step || !first || !limit || !fits(limit->high + step->high, counter->getType())) return std::nullopt;
  const Effects& body = effects_.of(loop.getBody());
  if (body.has_labels || body.assigned.contains(counter) || function_.aliased.contains(counter)) return std::nullopt;
  return Range{first->low, std::max(first->low, limit->high - (counted.includes_limit ? 0 : 1)),
               first->relies_on_group || limit->relies_on_group || step->relies_on_group};
}

void Ranges::inside(const clang::ForStmt& loop, llvm::function_ref<void()> visit_body) {
  const auto counted = as_counted(loop);
  const auto range = counted ? of_counter(loop, *counted) : std::nullopt;
  if (range) variables_[counted->counter] = *range;
  visit_body();
  if (range) variables_.erase(counted->counter);
}

}  // namespace clsan::compiler
