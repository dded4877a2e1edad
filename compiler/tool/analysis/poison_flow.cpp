// An unwritten value starts at a load from a buffer or from local memory, or at a private variable that may be read
// before it is assigned. This makes a graph of all that can hand a value on, without regard to the order of statements:
//
//   float x = in[i];        The load reaches `x`, and so the sum, and so `y`.
//   float y = x + k;        Nothing reaches `i` or `k`, which cost the twin nothing.
//
// A variable may be lent to a helper, as in `add(&sum, x)`, if the helper only loads and stores through the pointer or
// lends it on. With any other use of its address it may be written unseen. It is then left out, and counts as written.

#include "compiler/tool/analysis/poison_flow.h"

#include <llvm/ADT/MapVector.h>

#include "compiler/tool/analysis/memory_access.h"
#include "compiler/tool/analysis/uninitialised_reads.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// PoCL keeps the poison of an array once for each work-item of a group, all on one stack.
constexpr std::uint64_t kMostSlotsInVariable = 1024;
// Each costs PoCL's compiler some milliseconds, and an unrolled hash function has many thousands.
constexpr std::size_t kMostMentionsInKernel = 1000;

/// The lvalue that this one is a part of, or null.
const clang::Expr* whole_around(const clang::Expr* lvalue, const clang::ASTContext& context) {
  const AccessStep step = last_step_of(lvalue, context);
  if (step.kind == AccessStep::Kind::element)
    return array_of(*llvm::cast<clang::ArraySubscriptExpr>(lvalue->IgnoreParens()));
  return step.base_is_pointer ? nullptr : step.base;
}

}  // namespace

Absorbs absorption_in(const clang::BinaryOperator& operation) {
  const bool is_vector = operation.getType()->isVectorType();
  switch (operation.getOpcode()) {
    case clang::BO_Mul:
      // Zero times a stray NaN is a NaN.
      return operation.getType()->hasFloatingRepresentation() ? Absorbs::never : Absorbs::if_zero;
    case clang::BO_And:
      return Absorbs::if_zero;
    case clang::BO_LAnd:
      return is_vector ? Absorbs::if_zero : Absorbs::never;
    case clang::BO_Or:
    case clang::BO_LOr: {
      const bool has_truth =
          operation.getOpcode() == clang::BO_Or &&
          (operation.getLHS()->isKnownToHaveBooleanValue() || operation.getRHS()->isKnownToHaveBooleanValue());
      return is_vector || has_truth ? Absorbs::if_nonzero : Absorbs::never;
    }
    default:
      return Absorbs::never;
  }
}

bool borrows(const clang::VarDecl* variable) {
  return llvm::isa_and_nonnull<clang::ParmVarDecl>(variable) && variable->getType()->isPointerType() &&
         variable->getType()->getPointeeType().getAddressSpace() == clang::LangAS::opencl_private;
}

const clang::Expr* lent_by(const clang::Expr& argument) {
  const clang::Expr* pointer = argument.IgnoreParenImpCasts();
  if (const auto* address = dyn_cast<clang::UnaryOperator>(pointer);
      address && address->getOpcode() == clang::UO_AddrOf)
    return address->getSubExpr();
  return pointer->getType()->isArrayType() || borrows(named_variable(pointer)) ? pointer : nullptr;
}

const clang::VarDecl* lender_of(const clang::Expr& argument, const clang::ASTContext& context) {
  if (const clang::VarDecl* parameter = named_variable(&argument); borrows(parameter)) return parameter;
  const clang::Expr* lvalue = lent_by(argument);
  return lvalue ? variable_around(lvalue, context) : nullptr;
}

const clang::VarDecl* variable_around(const clang::Expr* lvalue, const clang::ASTContext& context) {
  while (const clang::Expr* whole = whole_around(lvalue, context)) lvalue = whole;
  const clang::Expr* pointer = last_step_of(lvalue, context).base;
  const clang::VarDecl* variable =
      named_variable(pointer ? pointer : dyn_cast<clang::DeclRefExpr>(lvalue->IgnoreParens()));
  return borrows(variable) == (pointer != nullptr) ? variable : nullptr;
}

class PoisonFlow::Graph {
 public:
  Graph(PoisonFlow& flow, clang::ASTContext& context) : flow_(flow), context_(context) {}

  void add(const clang::FunctionDecl& function, const ModuleSummary& module) {
    const clang::ParentMap parents(function.getBody());
    const UninitialisedReads early_reads(function);
    // A caller in another unit would neither take the poison of the result nor say what it lends.
    const bool has_known_callers = module.calls.stays_in_its_unit(link_name(function)) && !function.isWeak();
    if (has_known_callers && flow_.slots.of(function.getReturnType()).fit_in_word()) followed_.insert(&function);
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      if (has_known_callers || !borrows(parameter)) follow(*parameter);
    }
    auto& mentions = mentions_[link_name(function)];
    for_each_evaluated(function.getBody(), [&](const clang::Stmt& part) {
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(&part)) {
        const bool is_in_block = isa<clang::CompoundStmt>(parents.getParent(&part));
        for (const clang::Decl* declaration : declarations->decls())
          declare(dyn_cast<clang::VarDecl>(declaration), is_in_block, early_reads);
      } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(&part)) {
        hold(exit->getRetValue(), &function);
      } else if (const auto* expression = dyn_cast<clang::Expr>(&part)) {
        connect(*expression);
        const clang::VarDecl* variable = named_variable(dyn_cast<clang::DeclRefExpr>(expression));
        if (!variable) return;
        ++mentions[variable];
        if (!is_only_accessed(*expression, parents)) followed_.erase(variable);
      }
    });
  }

  /// Gives up the variables that these functions mention most, until the others are affordable. Returns whether it did.
  bool prune(const std::set<std::string>& functions) {
    std::vector<std::pair<const clang::Decl*, std::size_t>> variables;
    for (const std::string& function : functions) {
      llvm::copy_if(mentions_[function], std::back_inserter(variables),
                    [&](const auto& each) { return flow_.reaches(each.first) && followed_.contains(each.first); });
    }
    llvm::stable_sort(variables, llvm::less_second());
    std::size_t total = 0;
    for (const auto& [variable, mentions] : variables) {
      total += mentions;
      if (total > kMostMentionsInKernel) followed_.erase(variable);
    }
    return total > kMostMentionsInKernel;
  }

  void spread() {
    recall_loans();
    flow_.reached_ = spread_from(loads_);
    flow_.reached_from_within_ = spread_from(local_loads_);
  }

 private:
  /// What these loads and the unwritten variables reach.
  [[nodiscard]] llvm::DenseSet<Node> spread_from(std::vector<Node> next) const {
    llvm::DenseSet<Node> reached;
    llvm::append_range(next, flow_.unwritten_);
    while (!next.empty()) {
      const Node node = next.back();
      next.pop_back();
      const auto* holder = dyn_cast<const clang::Decl*>(node);
      if ((holder && !followed_.contains(holder)) || !reached.insert(node).second) continue;
      if (const auto users = users_.find(node); users != users_.end()) llvm::append_range(next, users->second);
    }
    return reached;
  }

  void load(const clang::Expr& value, clang::QualType from) {
    const clang::LangAS space = from.getAddressSpace();
    if (space == clang::LangAS::opencl_private || space == clang::LangAS::Default) return;
    loads_.emplace_back(&value);
    if (may_be_same_space(space, clang::LangAS::opencl_local)) local_loads_.emplace_back(&value);
  }

  /// What is lent to a parameter that is not followed cannot be followed either.
  void recall_loans() {
    std::vector<const clang::Decl*> lost;
    for (const clang::Decl* parameter : llvm::make_first_range(lenders_)) {
      if (!followed_.contains(parameter)) lost.push_back(parameter);
    }
    while (!lost.empty()) {
      const auto lenders = lenders_.lookup(lost.back());
      lost.pop_back();
      for (const clang::Decl* lender : lenders) {
        if (followed_.erase(lender)) lost.push_back(lender);
      }
    }
  }

  void lend(const clang::Expr& argument, const clang::ParmVarDecl& parameter) {
    const clang::VarDecl* lender = lender_of(argument, context_);
    const clang::Type* lent = argument.IgnoreParenImpCasts()->getType().getTypePtr();
    const clang::QualType element =
        lent->isArrayType() ? lent->getAsArrayTypeUnsafe()->getElementType() : lent->getPointeeType();
    if (!lender || !context_.hasSameUnqualifiedType(element, parameter.getType()->getPointeeType())) return;
    loans_.insert(argument.IgnoreParenImpCasts());
    lenders_[&parameter].push_back(lender);
    users_[&parameter].push_back(lender);
    users_[lender].push_back(&parameter);
    // Clang takes the loan for an assignment.
    if (lender->isLocalVarDecl() && !lender->hasInit()) flow_.unwritten_.insert(lender);
  }

  void follow(const clang::VarDecl& variable) {
    const clang::QualType type = variable.getType();
    const std::uint64_t size = flow_.slots.of(borrows(&variable) ? type->getPointeeType() : type).size;
    if (size > 0 && size <= kMostSlotsInVariable) followed_.insert(&variable);
  }

  void declare(const clang::VarDecl* variable, bool is_in_block, const UninitialisedReads& early_reads) {
    if (!variable || !is_private_variable(*variable)) return;
    const clang::Expr* first = variable->getInit();
    const clang::QualType type = variable->getType();
    // In the head of a loop, only the initialiser can carry the code that sets the poison.
    if (!is_in_block && (!first || isa<clang::InitListExpr>(first) || type->isArrayType() ||
                         (type->isPointerType() && is_null(first, context_)))) {
      return;
    }
    follow(*variable);
    if (first) return hold(first, variable);
    if (type->isScalarType() && early_reads.is_complete && !early_reads.possible.contains(variable)) return;
    flow_.unwritten_.insert(variable);
  }

  /// Whether this mention of a variable only loads, stores or lends it, or a part of it.
  [[nodiscard]] bool is_only_accessed(const clang::Expr& part, const clang::ParentMap& parents) const {
    const auto* user = llvm::dyn_cast_or_null<clang::Expr>(parents.getParentIgnoreParens(&part));
    if (loans_.contains(&part) || (loans_.contains(user) && isa<clang::UnaryOperator>(user))) return true;
    if (!user) return false;
    if (borrows(named_variable(&part))) {
      const auto* access = llvm::dyn_cast_or_null<clang::Expr>(parents.getParentIgnoreParens(user));
      return isa<clang::ImplicitCastExpr>(user) && access && last_step_of(access, context_).base_is_pointer &&
             is_only_accessed(*access, parents);
    }
    if (const auto* cast = dyn_cast<clang::CastExpr>(user)) {
      if (cast->getCastKind() != clang::CK_ArrayToPointerDecay)
        return cast->getCastKind() == clang::CK_LValueToRValue || cast->getCastKind() == clang::CK_ToVoid;
      const auto* element = llvm::dyn_cast_or_null<clang::ArraySubscriptExpr>(parents.getParentIgnoreParens(cast));
      return element && is_only_accessed(*element, parents);
    }
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(user)) return binary->isAssignmentOp();
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(user)) return unary->isIncrementDecrementOp();
    // Clang reads `v.xx` without a conversion.
    if (isa<clang::ExtVectorElementExpr>(user) && user->isPRValue()) return true;
    const bool is_lane_of_swizzle = isa<clang::ArraySubscriptExpr>(user) && isa<clang::ExtVectorElementExpr>(part);
    return !is_lane_of_swizzle && whole_around(user, context_) && is_only_accessed(*user, parents);
  }

  void pass(const clang::Expr* from, const clang::Expr& to) {
    if (from) users_[from].push_back(&to);
  }

  void hold(const clang::Expr* value, const clang::Decl* holder) {
    if (value && holder) users_[value].push_back(holder);
  }

  void fetch(const clang::Decl* holder, const clang::Expr& value) { users_[holder].push_back(&value); }

  void connect(const clang::Expr& value) {
    if (value.IgnoreParens() != &value) return pass(value.IgnoreParens(), value);
    if (const AccessStep step = last_step_of(&value, context_); step.base) {
      const clang::Expr* whole = whole_around(&value, context_);
      if (!whole) load(value, step.base->getType()->getPointeeType());
      if (borrows(named_variable(step.base))) fetch(named_variable(step.base), value);
      return pass(whole, value);
    }
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&value)) {
      if (is_in_local_memory(name->getType())) load(value, name->getType());
      if (!borrows(named_variable(name))) fetch(name->getDecl(), value);
      return;
    }
    if (const auto* call = dyn_cast<clang::CallExpr>(&value)) return connect_call(*call);
    if (const auto* block = dyn_cast<clang::StmtExpr>(&value))
      return pass(llvm::dyn_cast_or_null<clang::Expr>(block->getSubStmt()->getStmtExprResult()), value);
    const auto* cast = dyn_cast<clang::CastExpr>(&value);
    const auto* unary = dyn_cast<clang::UnaryOperator>(&value);
    if ((cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay) ||
        (unary && unary->getOpcode() == clang::UO_AddrOf))
      return;
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(&value)) {
      if (binary->isAssignmentOp()) hold(binary->getRHS(), variable_around(binary->getLHS(), context_));
      if (binary->isCommaOp() || binary->getOpcode() == clang::BO_Assign) return pass(binary->getRHS(), value);
    }
    for (const clang::Stmt* child : value.children()) pass(llvm::dyn_cast_or_null<clang::Expr>(child), value);
  }

  void connect_call(const clang::CallExpr& call) {
    if (const clang::FunctionDecl* helper = called_helper(call)) {
      for (const auto& [argument, parameter] : llvm::zip(call.arguments(), helper->parameters()))
        borrows(parameter) ? lend(*argument, *parameter) : hold(argument, parameter);
      return fetch(helper, call);
    }
    const Builtin* builtin = called_builtin(call);
    if (!builtin) return;
    if (builtin->kind == Builtin::Kind::vector_transfer && builtin->reads)
      load(call, call.getArg(1)->getType()->getPointeeType());
    if (builtin->kind != Builtin::Kind::arithmetic && builtin->kind != Builtin::Kind::second_result) return;
    for (const clang::Expr* argument : call.arguments()) pass(argument, call);
  }

  PoisonFlow& flow_;
  clang::ASTContext& context_;
  llvm::DenseMap<Node, llvm::SmallVector<Node, 1>> users_;
  llvm::DenseSet<const clang::Decl*> followed_;
  std::vector<Node> loads_;
  std::vector<Node> local_loads_;  ///< Those of them that may be from local memory.
  std::map<std::string, llvm::MapVector<const clang::Decl*, std::size_t>> mentions_;  ///< By function.
  llvm::DenseSet<const clang::Expr*> loans_;
  llvm::DenseMap<const clang::Decl*, std::vector<const clang::Decl*>> lenders_;  ///< By the parameter.
};

PoisonFlow::PoisonFlow(const Frontend& unit, const ModuleSummary& module) : slots(unit.context()) {
  Graph graph(*this, unit.context());
  for (const clang::FunctionDecl* function : unit.functions()) {
    if (module.reached.contains(link_name(*function))) graph.add(*function, module);
  }
  graph.spread();
  bool is_pruned = false;
  for (const clang::FunctionDecl* function : unit.functions()) {
    if (is_kernel(*function)) is_pruned |= graph.prune(module.calls.reach(link_name(*function)));
  }
  if (is_pruned) graph.spread();
}

}  // namespace clsan::compiler
