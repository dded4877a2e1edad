// A group has to vote on each condition that may differ between its work-items and decides whether they reach a
// barrier. A vote is itself a barrier, so it must stand where the whole group passes. There are three cases:
//
//   if (varying) { barrier(...); }                   The first side surely reaches a barrier. The vote is mandatory:
//                                                    a disagreement is the fault, and all then skip the branch.
//   if (varying) { if (other) barrier(...); }        It only may. After a disagreement the group is diverged until the
//                                                    vote's scope ends, and a barrier in that scope is the fault.
//   if (a) { if (b) return; } barrier(...);          Not all pass `b`. The jump is deferred to the end of the outer
//                                                    statement, and the group votes on it there.
//
// Blocks are visited backwards, so that each statement knows what lies between it and the target of any jump.

#include "compiler/tool/analysis/convergence.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <bit>

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using JumpKind = JumpTarget::Kind;

bool jumps_on_one_side(const clang::Stmt* statement) {
  const auto* branch = dyn_cast<clang::IfStmt>(statement);
  return branch && ((always_jumps(branch->getThen()) && jumps_out_of(branch->getElse()).empty()) ||
                    (always_jumps(branch->getElse()) && jumps_out_of(branch->getThen()).empty()));
}

bool has_label(const clang::Stmt* statement) {
  bool found = false;
  for_each_node(statement, [&](const clang::Stmt* part) { found |= isa<clang::LabelStmt>(part); });
  return found;
}

/// What follows a run of a switch's labels, up to the next.
struct Arm {
  std::vector<const clang::SwitchCase*> labels;
  std::vector<const clang::Stmt*> statements;
};

std::vector<Arm> arms_of(const clang::SwitchStmt& choice) {
  std::vector<Arm> arms;
  const std::vector<const clang::Stmt*> alone{choice.getBody()};
  const auto* block = dyn_cast<clang::CompoundStmt>(choice.getBody());
  for (const clang::Stmt* part :
       block ? std::vector<const clang::Stmt*>(block->body_begin(), block->body_end()) : alone) {
    if (arms.empty() || isa<clang::SwitchCase>(part)) arms.emplace_back();
    while (const auto* label = dyn_cast<clang::SwitchCase>(part)) {
      arms.back().labels.push_back(label);
      part = label->getSubStmt();
    }
    arms.back().statements.push_back(part);
  }
  return arms;
}

}  // namespace

Convergence::Convergence(const clang::FunctionDecl& function, const ModuleSummary& module, const Uniformity& uniformity,
                         std::uint32_t& next_scope)
    : function_(function), module_(module), uniformity_(uniformity), next_scope_(next_scope) {
  if (has_barrier(function.getBody())) visit(function.getBody(), {{{JumpKind::returning}, {}}});
  // Work-items that jumped over the end of a scope would stay diverged.
  for (const clang::Stmt* statement : llvm::make_first_range(scopes)) {
    is_structured &= isa<clang::LabelStmt>(statement) || llvm::all_of(targets_out_of(statement), [](JumpTarget target) {
                       return target.kind == JumpKind::returning;
                     });
  }
}

const clang::Expr* Convergence::barrier_sure_in(const clang::Stmt* statement) const {
  if (!has_barrier(statement) || isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return nullptr;
  if (const clang::Expr* barrier = as_barrier(statement)) return barrier;
  if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
    const clang::FunctionDecl* helper = call->getDirectCallee();
    // A recursive program is not valid, but it must not be followed for ever.
    if (!helper || !helper->hasBody() || !calls_followed_.insert(call).second) return nullptr;
    const clang::Expr* barrier = barrier_sure_in(helper->getBody());
    calls_followed_.erase(call);
    return barrier;
  }
  if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) return barrier_sure_in(loop->getBody());
  if (condition_of(statement) || !isa<clang::CompoundStmt, clang::DeclStmt, clang::Expr>(statement)) return nullptr;
  for (const clang::Stmt* part : statement->children()) {
    if (const clang::Expr* barrier = barrier_sure_in(part)) return barrier;
    if (!jumps_out_of(part).empty()) break;
  }
  return nullptr;
}

std::uint32_t Convergence::scope(const clang::Stmt* statement) {
  const auto [entry, is_new] = scopes.try_emplace(statement, next_scope_);
  if (is_new) next_scope_ += 2;
  return entry->second;
}

std::uint32_t Convergence::scope_of_vote(JumpTarget target, const Destination& destination) {
  ++scoped_votes;
  may_return_diverged |= target.kind == JumpKind::returning;
  return target.kind == JumpKind::returning
             ? kFunctionScope
             : scope(destination.statement) + (target.kind == JumpKind::continuing ? 1 : 0);
}

void Convergence::visit(const clang::Stmt* statement, const Destinations& destinations) {
  if (!statement) return;
  statement = bare(statement);
  if (!has_barrier(statement)) return defer_jumps(statement, destinations);
  const clang::Expr* condition = condition_of(statement);
  // With vectors, both sides of an operator always run.
  if (uniformity_.varies(condition) && !condition->getType()->isVectorType()) {
    is_structured &= !has_label(statement);
    const auto* branch = dyn_cast<clang::IfStmt>(statement);
    if (const clang::Expr* barrier = barrier_sure_in(branch ? branch->getThen() : body_of(statement))) {
      mandatory[statement] = barrier;
    } else {
      is_structured &= add_vote(statement, destinations);
    }
  }
  visit_parts(statement, destinations);
}

bool Convergence::add_vote(const clang::Stmt* statement, const Destinations& destinations) {
  const std::vector<JumpTarget> targets = targets_out_of(statement);
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return targets.empty() && add_routes(*choice);
  if (const auto* value = dyn_cast<clang::Expr>(statement)) {
    if (value->getType()->isPointerType() || isa<clang::BinaryConditionalOperator>(value)) return false;
  }
  if (targets.empty()) {
    votes[statement] = scope_of_vote({JumpKind::breaking}, {statement});
    return true;
  }
  const auto destination = destinations.find(targets[0]);
  if (targets.size() > 1 || destination == destinations.end() || destination->second.is_past_a_jump) return false;
  votes[statement] = scope_of_vote(targets[0], destination->second);
  return !destination->second.is_past_a_barrier || jumps_on_one_side(statement);
}

bool Convergence::add_routes(const clang::SwitchStmt& choice) {
  Routes& found = routes[&choice];
  const std::vector<Arm> arms = arms_of(choice);
  unsigned next = 0;
  for (const Arm& arm : llvm::reverse(arms)) {
    const bool ends = always_jumps(arm.statements.back());
    if (ends) next = 0;
    const bool meets = llvm::any_of(arm.statements, [&](const auto* part) { return has_barrier(part); });
    std::size_t exits = 0;
    for (const clang::Stmt* part : arm.statements) exits += jumps_out_of(part).size();
    // The label alone has to tell which barrier comes first.
    if (exits > (ends ? 1 : 0) && (!meets || next != 0)) return false;
    if (meets && next != 0 && llvm::none_of(arm.statements, [&](const auto* part) { return barrier_sure_in(part); }))
      return false;
    if (meets) next = ++found.barriers;
    for (const clang::SwitchCase* label : arm.labels) found.labels.emplace_back(label, next);
  }
  scope(&choice);
  scoped_votes += std::bit_width(found.barriers);
  std::size_t labels = 0;
  for (const auto* label = choice.getSwitchCaseList(); label; label = label->getNextSwitchCase()) ++labels;
  return labels == found.labels.size();
}

const clang::Expr* Convergence::condition_of_jump(const clang::Stmt* statement) const {
  if (jumps_out_of(statement).empty()) return nullptr;
  const clang::Expr* condition = nullptr;
  for_each_node(statement, [&](const clang::Stmt* part) {
    if (!condition && uniformity_.varies(condition_of(part)) && !jumps_out_of(part).empty())
      condition = condition_of(part);
  });
  return condition;
}

void Convergence::defer_jumps(Region region, const Destinations& destinations) {
  const clang::Expr* condition = condition_of_jump(region.front());
  if (!condition) return;
  const std::vector<JumpTarget> targets = targets_out_of(region);
  const auto is_reached = [&](JumpTarget target) {
    return destinations.contains(target) && !destinations.at(target).is_past_a_jump;
  };
  const auto passes_nothing = [&](JumpTarget target) {
    return is_reached(target) && !destinations.at(target).is_past_a_barrier;
  };
  if (llvm::all_of(targets, passes_nothing)) return;
  if (isa<clang::Expr, clang::DeclStmt>(region.back()) || !llvm::all_of(targets, is_reached) ||
      !can_be_deferred(targets[0], function_)) {
    is_structured = false;
    return;
  }
  DeferredJumps& deferred = jumps.by_last[region.back()] = {jumps.by_last.size(), condition};
  // If the group disagrees all take the jump, and some would have no value to return.
  if (targets.size() == 1 && (targets[0].kind != JumpKind::returning || function_.getReturnType()->isVoidType()))
    deferred.sure_barrier = destinations.at(targets[0]).sure_barrier;
  if (targets.size() == 1) deferred.waits_for_test = wait_for_test(deferred, destinations.at(targets[0]));
  const bool needs_no_scope = deferred.sure_barrier || deferred.waits_for_test;
  for (const JumpTarget target : targets)
    deferred.targets.emplace_back(
        target, needs_no_scope || passes_nothing(target) ? 0 : scope_of_vote(target, destinations.at(target)));
  for (const clang::Stmt* statement : region) {
    for (const clang::Stmt* jump : jumps_out_of(statement)) jumps.by_jump[jump] = &deferred;
  }
}

bool Convergence::wait_for_test(DeferredJumps& deferred, const Destination& destination) {
  if (!destination.round_barrier || rounds.contains(destination.statement)) return false;
  if (!condition_of(destination.statement)) {
    deferred.sure_barrier = destination.round_barrier;
    return false;
  }
  mandatory.erase(destination.statement);
  rounds[destination.statement] = {&deferred, destination.round_barrier};
  return true;
}

void Convergence::visit_parts(const clang::Stmt* statement, Destinations destinations) {
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) return visit_block(*block, std::move(destinations));
  if (body_of(statement)) {
    for (Destination& destination : llvm::make_second_range(destinations)) {
      destination.is_past_a_barrier = true;
      destination.sure_barrier = destination.round_barrier = nullptr;
    }
    destinations[{JumpKind::breaking}] = {.statement = statement,
                                          .nearness = ++destinations_made_,
                                          .is_past_a_barrier = true,
                                          .round_barrier = barrier_sure_in(body_of(statement))};
    destinations[{JumpKind::continuing}] = {statement, ++destinations_made_};
  } else if (isa<clang::SwitchStmt>(statement)) {
    destinations[{JumpKind::breaking}] = {statement, ++destinations_made_};
  }
  for (const clang::Stmt* part : statement->children()) visit(part, destinations);
}

void Convergence::step_back(Destinations& destinations, Region region, bool meets) const {
  std::size_t furthest = SIZE_MAX;
  const std::vector<JumpTarget> targets = targets_out_of(region);
  for (const JumpTarget target : targets) {
    const Destination taken =
        destinations.contains(target) ? destinations.at(target) : Destination{.is_past_a_barrier = true};
    if (taken.is_past_a_barrier) furthest = std::min(furthest, taken.nearness);
  }
  const clang::Expr* barrier = barrier_sure_in(region.front());
  for (Destination& destination : llvm::make_second_range(destinations)) {
    destination.is_past_a_jump = !barrier && (destination.is_past_a_jump || furthest < destination.nearness);
    destination.is_past_a_barrier |= meets;
    if (meets || !targets.empty()) destination.sure_barrier = barrier;
    if (meets || !targets.empty()) destination.round_barrier = nullptr;
  }
}

std::vector<Convergence::Region> Convergence::regions_of(const clang::CompoundStmt& block) {
  std::vector<Region> regions;
  for (Region rest{block.body_begin(), block.body_end()}; !rest.empty();) {
    std::size_t length = 1;
    const bool diverges = !has_barrier(rest[0]) && condition_of_jump(bare(rest[0]));
    for (std::size_t next = 1; diverges && next < rest.size(); ++next) {
      if (has_barrier(rest[next]) || isa<clang::LabelStmt, clang::SwitchCase>(rest[next])) break;
      if (!jumps_out_of(rest[next]).empty()) length = next + 1;
    }
    regions.push_back(rest.take_front(length));
    rest = rest.drop_front(length);
  }
  return regions;
}

void Convergence::visit_block(const clang::CompoundStmt& block, Destinations destinations) {
  const std::vector<Region> regions = regions_of(block);
  for (const Region region : llvm::reverse(regions)) {
    const clang::Stmt* first = region.front();
    const std::vector<JumpTarget> targets = targets_out_of(region);
    // A label can end a scope only if there is no other way out before it.
    for (const JumpTarget target : targets) {
      std::erase_if(destinations, [&](const auto& destination) {
        return destination.first.label && destination.first != target &&
               llvm::is_contained(block.body(), destination.first.label);
      });
    }
    const std::size_t regions_before = jumps.by_last.size();
    if (has_barrier(first)) {
      visit(first, destinations);
    } else {
      defer_jumps(llvm::map_to_vector(region, bare), destinations);
    }
    step_back(destinations, region, has_barrier(first) || jumps.by_last.size() > regions_before);
    if (const auto* label = dyn_cast<clang::LabelStmt>(first))
      destinations[{JumpKind::going_to, label}] = {label, ++destinations_made_};
  }
  std::set<const clang::Stmt*> awaited;
  for (const clang::Stmt* part : block.body()) {
    awaited.erase(part);
    for (const JumpTarget target : targets_out_of(part)) {
      if (scopes.contains(target.label)) awaited.insert(target.label);
    }
    if (!awaited.empty()) bypassed.insert(part);
  }
}

}  // namespace clsan::compiler
