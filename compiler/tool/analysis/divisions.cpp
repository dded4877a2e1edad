// Kernels without branches often divide first and decide afterwards. None of these needs `count` to be other than 0:
//
//   mean = select(sum / count, 0, is_empty);
//   mean = sum / count;  if (count == 0) mean = 0;
//   int mean = sum / count;  if (i < n) out[i] = mean;
//   mean = sum / count;  if (is_empty) mean = 0;  out[i] = mean;
//   out[i] = sum / count;  if (is_empty) out[i] = 0;
//
// The first two are left unchecked. The next two are checked where `mean` is read, and the last after its `if`, unless
// an assignment has replaced the quotient by then.

#include "compiler/tool/analysis/divisions.h"

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/counted_loop.h"
#include "compiler/tool/analysis/memory_access.h"
#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

// Each read costs a check.
constexpr std::size_t kMostMentionsOfQuotient = 8;

/// Of an integer constant, or of one that fills a vector.
std::optional<std::int64_t> small_constant(const clang::Expr* expression, const clang::ASTContext& context) {
  return constant_of(expression->IgnoreParenCasts(), context);
}

bool is_size_of_launch(const clang::Expr* expression) {
  using Query = Formula::Op;
  const clang::CallExpr* call = as_call_of(Builtin::Kind::query, expression->IgnoreParenCasts());
  return call && llvm::is_contained({Query::global_size, Query::local_size, Query::num_groups},
                                    called_builtin(*call)->op.value_or(Query::unknown));
}

/// What the statement tells apart from 0, as `n > 0` does and `n >= 0` does not. Null if nothing.
const clang::Expr* operand_tested_for_zero(const clang::Stmt* statement, const clang::ASTContext& context) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement))
    return unary->getOpcode() == clang::UO_LNot ? unary->getSubExpr() : nullptr;
  const auto* test = dyn_cast<clang::BinaryOperator>(statement);
  if (!test || !test->isComparisonOp()) return condition_of(statement);
  const auto limit_of = [](clang::BinaryOperatorKind comparison) {
    return comparison == clang::BO_LT || comparison == clang::BO_GE ? 1 : 0;
  };
  if (small_constant(test->getRHS(), context) == limit_of(test->getOpcode())) return test->getLHS();
  const clang::BinaryOperatorKind reversed = clang::BinaryOperator::reverseComparisonOp(test->getOpcode());
  return small_constant(test->getLHS(), context) == limit_of(reversed) ? test->getRHS() : nullptr;
}

bool only_computes(const clang::Stmt* statement) {
  if (const auto* binary = dyn_cast_or_null<clang::BinaryOperator>(statement))
    return !binary->isAssignmentOp() && !binary->isLogicalOp() && !binary->isCommaOp();
  if (const auto* unary = dyn_cast_or_null<clang::UnaryOperator>(statement)) return unary->isArithmeticOp();
  if (const clang::CallExpr* call = as_call_of(Builtin::Kind::arithmetic, statement))
    return !called_builtin(*call)->moves_bits;
  return llvm::isa_and_nonnull<clang::ParenExpr, clang::CastExpr, clang::AsTypeExpr, clang::ExtVectorElementExpr>(
      statement);
}

Quotients::Fate fate_among(const Overwrites& overwrites) {
  Quotients::Fate fate{.deadline = overwrites.last};
  for (const clang::BinaryOperator* assignment : overwrites.assignments)
    fate.replacements.push_back(assignment->getRHS());
  return fate;
}

/// The variable that the formula initialises. The declarations may be null.
const clang::VarDecl* initialised_by(const clang::Expr* formula, const clang::DeclStmt* declarations) {
  if (!declarations) return nullptr;
  for (const clang::Decl* declaration : declarations->decls()) {
    const auto* variable = dyn_cast<clang::VarDecl>(declaration);
    if (variable && variable->getInit() == formula) return variable;
  }
  return nullptr;
}

}  // namespace

const clang::Expr* doubtful_divisor(const clang::Stmt& statement, const clang::ASTContext& context) {
  const auto* division = dyn_cast<clang::BinaryOperator>(&statement);
  if (!division || !llvm::is_contained({clang::BO_Div, clang::BO_Rem, clang::BO_DivAssign, clang::BO_RemAssign},
                                       division->getOpcode())) {
    return nullptr;
  }
  const clang::Expr* divisor = division->getRHS();
  if (!division->getType()->hasIntegerRepresentation() || !divisor->getType()->hasIntegerRepresentation())
    return nullptr;
  if (!divisor->isEvaluatable(context)) return is_size_of_launch(divisor) ? nullptr : divisor;
  // What is constant as a whole may have to stay so.
  return small_constant(divisor, context) == 0 && !division->getLHS()->isEvaluatable(context) ? divisor : nullptr;
}

Quotients::Quotients(const clang::FunctionDecl& function, const clang::ParentMap& parents, EffectCache& effects)
    : context_(function.getASTContext()),
      parents_(parents),
      effects_(effects),
      aliased_(effects.of(function.getBody()).aliased) {
  for_each_evaluated(function.getBody(), [&](const clang::Stmt& node) {
    order_.try_emplace(&node, order_.size());
    if (const clang::Expr* tested = operand_tested_for_zero(&node, context_)) tested_for_zero_.push_back(tested);
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&node)) mentions_[named_variable(name)].push_back(name);
  });
}

const clang::Expr* Quotients::formula_around(const clang::Expr& value) const {
  const clang::Stmt* formula = &value;
  while (only_computes(parents_.getParent(formula))) formula = parents_.getParent(formula);
  return llvm::cast<clang::Expr>(formula);
}

const clang::Stmt* Quotients::loop_around(const clang::Stmt* part) const {
  while (part && !body_of(part)) part = parents_.getParent(part);
  return part;
}

bool Quotients::may_be_passed_over(const clang::Expr& value) const {
  const clang::Expr* formula = formula_around(value);
  const clang::Stmt* user = parents_.getParent(formula);
  if (const auto* choice = dyn_cast_or_null<clang::ConditionalOperator>(user))
    return choice->getCond() != formula && choice->getCond()->getType()->isVectorType();
  const clang::CallExpr* call = as_call_of(Builtin::Kind::arithmetic, user);
  return call && call->getArg(call->getNumArgs() - 1) != formula;
}

bool Quotients::lies_in(const clang::Stmt* part, const clang::Stmt* whole) const {
  while (part && part != whole) part = parents_.getParent(part);
  return part == whole;
}

bool Quotients::is_whole_statement(const clang::Stmt* expression) const {
  const clang::Stmt* user = parents_.getParent(expression);
  if (isa<clang::CompoundStmt>(user)) return !llvm::isa_and_nonnull<clang::StmtExpr>(parents_.getParent(user));
  return !isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt, clang::AsmStmt>(user) &&
         condition_of(user) != expression;
}

bool Quotients::is_tested_in_time(const clang::BinaryOperator& division, bool goes_to_variable) const {
  const clang::Expr* formula = formula_around(division);
  return llvm::any_of(tested_for_zero_, [&](const clang::Expr* tested) {
    const bool comes_in_time =
        formula_around(*tested) == formula || (goes_to_variable && order_.lookup(tested) > order_.lookup(&division));
    return comes_in_time && are_alike(tested, division.getRHS(), context_);
  });
}

std::optional<Quotients::Fate> Quotients::fate_in(const clang::VarDecl* variable, const clang::Stmt& division) const {
  if (!variable || !is_private_variable(*variable)) return std::nullopt;
  Fate fate{.variable = variable};
  if (const clang::Expr* first = variable->getInit()) fate.replacements.push_back(first);
  const auto mentions = mentions_.find(variable);
  if (mentions == mentions_.end()) return fate;
  if (mentions->second.size() > kMostMentionsOfQuotient) return std::nullopt;
  for (const clang::Expr* mention : mentions->second) {
    const clang::Stmt* use = parents_.getParent(mention);
    while (llvm::isa_and_nonnull<clang::ParenExpr, clang::ExtVectorElementExpr>(use)) use = parents_.getParent(use);
    const auto* read = dyn_cast_or_null<clang::ImplicitCastExpr>(use);
    const auto* assignment = dyn_cast_or_null<clang::BinaryOperator>(use);
    if (read && read->getCastKind() == clang::CK_LValueToRValue) {
      // A check in an inner loop would be made again in each turn.
      if (!lies_in(&division, loop_around(read))) return std::nullopt;
    } else if (assignment && assignment->getOpcode() == clang::BO_Assign) {
      fate.replacements.push_back(assignment->getRHS());
    } else if (!assignment || !assignment->isAssignmentOp() || !is_whole_statement(assignment)) {
      return std::nullopt;
    }
  }
  if (llvm::any_of(fate.replacements, llvm::IsaPred<clang::InitListExpr>)) return std::nullopt;
  return fate;
}

Quotients::Fate Quotients::fate_of(const clang::BinaryOperator& division) const {
  if (may_be_passed_over(division)) return {.may_be_discarded = true};
  const clang::Expr* formula = formula_around(division);
  const clang::Stmt* user = division.isAssignmentOp() ? &division : parents_.getParent(formula);
  const auto* declarations = dyn_cast_or_null<clang::DeclStmt>(user);
  const auto* store = dyn_cast_or_null<clang::BinaryOperator>(user);
  if (store && !store->isAssignmentOp()) store = nullptr;
  if (is_tested_in_time(division, declarations || (store && !path_of(store->getLHS(), context_).pointer)))
    return {.may_be_discarded = true};

  const clang::VarDecl* variable = store ? named_variable(store->getLHS()) : initialised_by(formula, declarations);
  if (store ? !is_whole_statement(store) : !variable) return {};
  if (formula->getType()->isPointerType() || (store && store->getType()->isPointerType())) return {};
  if (variable && aliased_.contains(variable)) return {};
  std::optional<Fate> fate = fate_in(variable, division);
  if (!fate) {
    fate = fate_among(store ? overwrites_after(*store, parents_, effects_, context_)
                            : overwrites_after(*declarations, *variable, parents_, effects_));
  }
  fate->is_update = store && store->isCompoundAssignmentOp();
  fate->keeps_lanes = store == &division || formula->IgnoreParens() == &division;
  if (!fate->is_update) std::erase(fate->replacements, formula);
  return *fate;
}

}  // namespace clsan::compiler
