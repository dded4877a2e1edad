// Shadow memory knows only the order that barriers give. A kernel can make more by itself:
//
//   data[group] = sum;
//   if (atomic_fetch_add_explicit(arrived, 1, memory_order_acq_rel) == groups - 1) total = data[0] + data[1];
//
// Its races are then not proven. This file gathers two sorts of evidence for each function, which describe()
// weighs for a whole kernel. One is the memory model's: a release, an acquire, and an atomic whose value tells a
// work-item that the release has happened. The other is the idioms of kernels that are older than that model.

#include "compiler/tool/analysis/synchronisation.h"

#include <llvm/ADT/Sequence.h>

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Kind = Builtin::Kind;
using Order = Builtin::Order;
using Space = Synchronisation::Space;

// The values in Clang's opencl-c-base.h.
constexpr std::int64_t kWorkGroupScope = 1;
constexpr std::int64_t kSubGroupScope = 4;

/// What the statement operates on, if it is an atomic operation or a volatile read.
clang::QualType signal_of(const clang::Stmt* statement) {
  if (const auto* call = as_call_of(Kind::atomic, statement)) return call->getArg(0)->getType()->getPointeeType();
  if (const auto* atomic = dyn_cast<clang::AtomicExpr>(statement)) return atomic->getPtr()->getType()->getPointeeType();
  const auto* read = dyn_cast<clang::ImplicitCastExpr>(statement);
  const bool is_volatile =
      read && read->getCastKind() == clang::CK_LValueToRValue && read->getSubExpr()->getType().isVolatileQualified();
  return is_volatile ? read->getSubExpr()->getType() : clang::QualType();
}

bool restrains_compiler(const clang::Stmt* statement) {
  if (const auto* assembly = dyn_cast<clang::GCCAsmStmt>(statement)) {
    return llvm::any_of(llvm::seq(0U, assembly->getNumClobbers()),
                        [&](unsigned index) { return assembly->getClobber(index) == "memory"; });
  }
  const auto* update = dyn_cast<clang::CompoundAssignOperator>(statement);
  clang::QualType read = update ? update->getLHS()->getType() : clang::QualType();
  if (isa<clang::ImplicitCastExpr>(statement)) read = signal_of(statement);
  return (may_be_local(read) || may_be_global(read)) && read.isVolatileQualified();
}

void add_order(Space& space, Order order) {
  space.order.acquires |= order.acquires;
  space.order.releases |= order.releases;
}

void add_space(Space& to, const Space& from) {
  to.is_synchronised_by_hand |= from.is_synchronised_by_hand;
  to.compares_and_swaps |= from.compares_and_swaps;
  to.has_atomics_or_volatiles |= from.has_atomics_or_volatiles;
  add_order(to, from.order);
}

class SynchronisationFinder {
 public:
  SynchronisationFinder(const clang::FunctionDecl& function, Synchronisation& found)
      : context_(function.getASTContext()), parents_(function.getBody()), found_(found) {}

  void visit(const clang::Stmt* part) {
    for_spaces_of(signal_of(part), [](Space& space) { space.has_atomics_or_volatiles = true; });
    found_.restrains_compiler |= restrains_compiler(part);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(part)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) keep_ticket(variable, variable->getInit());
      }
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(part)) {
      if (binary->isAssignmentOp()) keep_ticket(named_variable(binary->getLHS()), binary->getRHS());
      // Such as the test for the last group to arrive.
      const clang::QualType ticket = binary->isEqualityOp() ? signal_in(binary) : clang::QualType();
      if (!ticket.isNull() && ticket.getAddressSpace() != clang::LangAS::opencl_local) synchronise_by(ticket);
    } else if (isa<clang::WhileStmt, clang::DoStmt>(part)) {
      synchronise_by(signal_in(condition_of(part)));
    } else if (const auto* atomic = dyn_cast<clang::AtomicExpr>(part)) {
      note_atomic(*atomic, order_in(*atomic->getOrder()));
    } else if (const auto* call = dyn_cast<clang::CallExpr>(part); call && called_builtin(*call)) {
      visit_builtin(*call, *called_builtin(*call));
    }
  }

 private:
  void for_spaces_of(clang::QualType pointee, llvm::function_ref<void(Space&)> change) {
    if (may_be_global(pointee)) change(found_.global);
    if (may_be_local(pointee)) change(found_.local);
  }

  void visit_builtin(const clang::CallExpr& call, const Builtin& builtin) {
    if (builtin.kind == Kind::atomic) {
      const Order order = order_of(call, builtin);
      note_atomic(call, {.acquires = order.acquires && builtin.reads, .releases = order.releases && builtin.writes});
      if (builtin.compares) for_spaces_of(signal_of(&call), [](Space& space) { space.compares_and_swaps = true; });
      if (builtin.is_signal) synchronise_by(signal_of(&call));
    } else if (builtin.kind == Kind::fence && builtin.is_signal) {
      for_spaces_fenced_by(call, [](Space& space) { space.is_synchronised_by_hand = true; });
    } else if (builtin.kind == Kind::fence) {
      const Order order = order_of(call, builtin);
      found_.has_fences |= order.acquires || order.releases;
      note_fence(call, order);
    } else if ((builtin.kind == Kind::barrier || builtin.kind == Kind::sub_group_barrier) && call.getNumArgs() == 2) {
      // With a wider scope than its own, a barrier is also a fence towards those who are not at it.
      const auto scope = constant(*call.getArg(1));
      if (scope != kSubGroupScope && (scope != kWorkGroupScope || builtin.kind == Kind::sub_group_barrier))
        note_fence(call, {.acquires = true, .releases = true});
    }
  }

  void note_atomic(const clang::Expr& atomic, Order order) {
    found_.uses_value_of_atomic |= is_used(atomic);
    // Devices order global memory by a local atomic too.
    for_spaces_of(signal_of(&atomic), [&](Space& space) {
      add_order(space, order);
      add_order(found_.global, order);
    });
  }

  void note_fence(const clang::CallExpr& fence, Order order) {
    for_spaces_fenced_by(fence, [&](Space& space) { add_order(space, order); });
  }

  void for_spaces_fenced_by(const clang::CallExpr& fence, llvm::function_ref<void(Space&)> change) {
    const std::int64_t flags = constant(*fence.getArg(0)).value_or(kLocalFence | kGlobalFence);
    if (flags & kLocalFence) change(found_.local);
    if (flags & kGlobalFence) change(found_.global);
  }

  void synchronise_by(clang::QualType signal) {
    for_spaces_of(signal,
                  [&](Space& space) { space.is_synchronised_by_hand = found_.global.is_synchronised_by_hand = true; });
  }

  void keep_ticket(const clang::VarDecl* variable, const clang::Expr* value) {
    if (const clang::QualType signal = signal_in(value); variable && !signal.isNull()) tickets_[variable] = signal;
  }

  [[nodiscard]] clang::QualType signal_in(const clang::Stmt* expression) const {
    clang::QualType found;
    for_each_node(expression, [&](const clang::Stmt* part) {
      const auto ticket = tickets_.find(named_variable(dyn_cast<clang::DeclRefExpr>(part)));
      if (found.isNull()) found = ticket != tickets_.end() ? ticket->second : signal_of(part);
    });
    return found;
  }

  [[nodiscard]] std::optional<std::int64_t> constant(const clang::Expr& expression) const {
    clang::Expr::EvalResult result;
    return expression.EvaluateAsInt(result, context_) ? result.Val.getInt().tryExtValue() : std::nullopt;
  }

  /// One that is not a constant may be the strongest.
  [[nodiscard]] Order order_in(const clang::Expr& argument) const {
    const auto value = constant(argument);
    const auto is = [&](llvm::AtomicOrderingCABI order) { return value == static_cast<std::int64_t>(order); };
    using enum llvm::AtomicOrderingCABI;
    return {.acquires = !is(relaxed) && !is(release), .releases = !is(relaxed) && !is(acquire)};
  }

  /// Of the enumerations that atomics and fences take, the order comes first.
  [[nodiscard]] Order order_of(const clang::CallExpr& call, const Builtin& builtin) const {
    for (const clang::Expr* argument : call.arguments()) {
      if (argument->getType()->isEnumeralType()) return order_in(*argument);
    }
    return builtin.order;
  }

  [[nodiscard]] bool is_used(const clang::Expr& value) const {
    if (value.getType()->isVoidType()) return false;
    const clang::Stmt* user = parents_.getParentIgnoreParens(&value);
    if (const auto* expression = dyn_cast<clang::CastExpr>(user)) return !expression->getType()->isVoidType();
    if (isa<clang::CompoundStmt>(user)) return llvm::isa_and_nonnull<clang::StmtExpr>(parents_.getParent(user));
    if (isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(user)) return true;
    return condition_of(user) && condition_of(user)->IgnoreParens() == &value;
  }

  const clang::ASTContext& context_;
  clang::ParentMap parents_;
  Synchronisation& found_;
  std::map<const clang::VarDecl*, clang::QualType> tickets_;  ///< Variables that hold the value of a signal.
};

}  // namespace

bool may_be_global(clang::QualType pointee) {
  return !pointee.isNull() &&
         llvm::is_contained({clang::LangAS::opencl_global, clang::LangAS::opencl_generic}, pointee.getAddressSpace());
}

bool may_be_local(clang::QualType pointee) {
  return !pointee.isNull() &&
         llvm::is_contained({clang::LangAS::opencl_local, clang::LangAS::opencl_generic}, pointee.getAddressSpace());
}

void Synchronisation::add(const Synchronisation& other) {
  add_space(global, other.global);
  add_space(local, other.local);
  has_fences |= other.has_fences;
  uses_value_of_atomic |= other.uses_value_of_atomic;
  restrains_compiler |= other.restrains_compiler;
}

void Synchronisation::describe(TwinKernelInfo& kernel) const {
  const auto weigh = [&](const Space& space, SpaceUse& use) {
    use.compares_and_swaps = space.compares_and_swaps;
    use.has_locks =
        space.is_synchronised_by_hand || (space.order.releases && space.order.acquires && uses_value_of_atomic);
    use.is_synchronised_by_hand = use.has_locks || (has_fences && space.has_atomics_or_volatiles);
  };
  weigh(global, kernel.global);
  weigh(local, kernel.local);
  kernel.may_rely_on_lockstep = may_rely_on_lockstep();
}

Synchronisation find_synchronisation(const clang::FunctionDecl& function) {
  Synchronisation found;
  SynchronisationFinder finder(function, found);
  for_each_node(function.getBody(), [&](const clang::Stmt* part) { finder.visit(part); });
  return found;
}

bool reads_signals(const clang::Stmt& statement) {
  bool reads = false;
  for_each_node(&statement, [&](const clang::Stmt* part) { reads = reads || !signal_of(part).isNull(); });
  return reads;
}

}  // namespace clsan::compiler
