#include "compiler/tool/twin/traits.h"

#include "compiler/tool/twin/uniformity.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr std::size_t kMostChecksOfShortKernel = 6;

void add_space(Traits::Space& to, const Traits::Space& from) {
  to.use.finest_access = std::min(to.use.finest_access, from.use.finest_access);
  to.use.is_synchronised_by_hand |= from.use.is_synchronised_by_hand;
  to.use.compares_and_swaps |= from.use.compares_and_swaps;
  to.has_atomics_or_volatiles |= from.has_atomics_or_volatiles;
}

/// What the statement operates on, if it is an atomic operation or a volatile read.
clang::QualType signal_of(const clang::Stmt* statement) {
  if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
    const bool is_atomic = called_name(*call).starts_with("atom") && call->getNumArgs() > 0;
    return is_atomic ? call->getArg(0)->getType()->getPointeeType() : clang::QualType();
  }
  const auto* read = dyn_cast<clang::ImplicitCastExpr>(statement);
  const bool is_volatile =
      read && read->getCastKind() == clang::CK_LValueToRValue && read->getSubExpr()->getType().isVolatileQualified();
  return is_volatile ? read->getSubExpr()->getType() : clang::QualType();
}

}  // namespace

void Traits::add(const Traits& other) {
  relies_on_group |= other.relies_on_group;
  knows_all_origins &= other.knows_all_origins;
  resolves |= other.resolves;
  checks_arrays |= other.checks_arrays;
  asks_local_id |= other.asks_local_id;
  checks += other.checks;
  add_space(global, other.global);
  add_space(local, other.local);
  uses_local_memory |= other.uses_local_memory;
  has_barriers |= other.has_barriers;
  has_fences |= other.has_fences;
  skippable_barriers += other.skippable_barriers;
  may_part |= other.may_part;
  has_votes |= other.has_votes;
  is_foreseeable &= other.is_foreseeable;
}

void Traits::for_spaces_of(clang::QualType pointee, llvm::function_ref<void(Space&)> change) {
  if (pointee.isNull()) return;
  const clang::LangAS space = pointee.getAddressSpace();
  if (space == clang::LangAS::opencl_global || space == clang::LangAS::opencl_generic) change(global);
  if (space == clang::LangAS::opencl_local || space == clang::LangAS::opencl_generic) change(local);
}

void Traits::find_synchronisation(const clang::Stmt* body) {
  std::map<const clang::VarDecl*, clang::QualType> tickets;
  const auto signal_in = [&](const clang::Stmt* expression) {
    clang::QualType found;
    for_each_part(expression, [&](const clang::Stmt* part) {
      const auto ticket =
          isa<clang::DeclRefExpr>(part) ? tickets.find(named_variable(llvm::cast<clang::Expr>(part))) : tickets.end();
      if (found.isNull()) found = ticket != tickets.end() ? ticket->second : signal_of(part);
    });
    return found;
  };
  const auto keep = [&](const clang::VarDecl* variable, const clang::Expr* value) {
    if (const clang::QualType signal = signal_in(value); variable && !signal.isNull()) tickets[variable] = signal;
  };
  const auto by_hand = [&](clang::QualType signal) {
    for_spaces_of(signal,
                  [&](Space& space) { space.use.is_synchronised_by_hand = global.use.is_synchronised_by_hand = true; });
  };

  for_each_part(body, [&](const clang::Stmt* part) {
    for_spaces_of(signal_of(part), [](Space& space) { space.has_atomics_or_volatiles = true; });
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(part)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) keep(variable, variable->getInit());
      }
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(part)) {
      if (binary->isAssignmentOp()) keep(named_variable(binary->getLHS()), binary->getRHS());
      // Such as the test for the last group to arrive.
      const clang::QualType ticket = binary->isEqualityOp() ? signal_in(binary) : clang::QualType();
      if (!ticket.isNull() && ticket.getAddressSpace() != clang::LangAS::opencl_local) by_hand(ticket);
    } else if (isa<clang::WhileStmt, clang::DoStmt>(part)) {
      by_hand(signal_in(condition_of(part)));
    } else if (const auto* call = dyn_cast<clang::CallExpr>(part)) {
      const llvm::StringRef name = called_name(*call);
      has_fences |= name.ends_with("mem_fence") || name == "atomic_work_item_fence";
      const bool compares = name.ends_with("cmpxchg") || name.contains("compare_exchange");
      if (compares) for_spaces_of(signal_of(call), [](Space& space) { space.use.compares_and_swaps = true; });
      if (compares || name.contains("_flag_") || name.starts_with("atomic_load")) by_hand(signal_of(call));
    }
  });
}

void Traits::describe(TwinKernel& kernel) const {
  const auto use_of = [&](const Space& space) {
    SpaceUse use = space.use;
    use.is_synchronised_by_hand |= has_fences && space.has_atomics_or_volatiles;
    return use;
  };
  kernel.relies_on_group = relies_on_group;
  kernel.knows_all_origins = knows_all_origins;
  kernel.gains_from_group = checks_arrays && asks_local_id;
  kernel.is_short = checks <= kMostChecksOfShortKernel && !has_barriers;
  kernel.global = use_of(global);
  kernel.local = use_of(local);
  kernel.shares = uses_local_memory || has_barriers;
}

}  // namespace clsan::compiler
