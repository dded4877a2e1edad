#include "compiler/tool/analysis/convergence.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <bit>

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using By = Way::By;

bool jumps_on_one_side(const clang::Stmt* statement) {
  const auto* branch = dyn_cast<clang::IfStmt>(statement);
  return branch && ((always_jumps(branch->getThen()) && jumps_out_of(branch->getElse()).empty()) ||
                    (always_jumps(branch->getElse()) && jumps_out_of(branch->getThen()).empty()));
}

bool has_label(const clang::Stmt* statement) {
  bool found = false;
  for_each_part(statement, [&](const clang::Stmt* part) { found |= isa<clang::LabelStmt>(part); });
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

Convergence::Convergence(const clang::FunctionDecl& function, const Survey& survey, const Uniformity& uniformity,
                         std::uint32_t& next_scope)
    : function_(function), survey_(survey), uniformity_(uniformity), next_scope_(next_scope) {
  if (has_barrier(function.getBody())) visit(function.getBody(), {{{By::returning}, {}}});
  // Work-items that jumped over the end of a scope would stay apart.
  for (const clang::Stmt* statement : llvm::make_first_range(scopes)) {
    is_foreseeable &= isa<clang::LabelStmt>(statement) ||
                      llvm::all_of(ways_out_of(statement), [](Way way) { return way.by == By::returning; });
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

std::uint32_t Convergence::scope_of_vote(Way way, const Target& target) {
  ++scoped_votes;
  may_return_apart |= way.by == By::returning;
  return way.by == By::returning ? kFunctionScope : scope(target.statement) + (way.by == By::continuing ? 1 : 0);
}

void Convergence::visit(const clang::Stmt* statement, const Targets& targets) {
  if (!statement) return;
  statement = bare(statement);
  if (!has_barrier(statement)) return delay_jumps(statement, targets);
  const clang::Expr* condition = condition_of(statement);
  // With vectors, both sides of an operator always run.
  if (uniformity_.varies(condition) && !condition->getType()->isVectorType()) {
    is_foreseeable &= !has_label(statement);
    const auto* branch = dyn_cast<clang::IfStmt>(statement);
    if (const clang::Expr* barrier = barrier_sure_in(branch ? branch->getThen() : body_of(statement))) {
      certain[statement] = barrier;
    } else {
      is_foreseeable &= add_vote(statement, targets);
    }
  }
  visit_parts(statement, targets);
}

bool Convergence::add_vote(const clang::Stmt* statement, const Targets& targets) {
  const std::vector<Way> ways = ways_out_of(statement);
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return ways.empty() && add_routes(*choice);
  if (const auto* value = dyn_cast<clang::Expr>(statement)) {
    if (value->getType()->isPointerType() || isa<clang::BinaryConditionalOperator>(value)) return false;
  }
  if (ways.empty()) {
    votes[statement] = scope_of_vote({By::breaking}, {statement});
    return true;
  }
  const auto target = targets.find(ways[0]);
  if (ways.size() > 1 || target == targets.end() || target->second.is_past_a_jump) return false;
  votes[statement] = scope_of_vote(ways[0], target->second);
  return !target->second.is_past_a_barrier || jumps_on_one_side(statement);
}

bool Convergence::add_routes(const clang::SwitchStmt& choice) {
  Routes& found = routes[&choice];
  const std::vector<Arm> arms = arms_of(choice);
  unsigned next = 0;
  for (const Arm& arm : llvm::reverse(arms)) {
    const bool ends = always_jumps(arm.statements.back());
    if (ends) next = 0;
    const bool meets = llvm::any_of(arm.statements, [&](const auto* part) { return has_barrier(part); });
    std::size_t jumps = 0;
    for (const clang::Stmt* part : arm.statements) jumps += jumps_out_of(part).size();
    // The label alone has to tell which barrier comes first.
    if (jumps > (ends ? 1 : 0) && (!meets || next != 0)) return false;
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
  for_each_part(statement, [&](const clang::Stmt* part) {
    if (!condition && uniformity_.varies(condition_of(part)) && !jumps_out_of(part).empty())
      condition = condition_of(part);
  });
  return condition;
}

void Convergence::delay_jumps(Stretch stretch, const Targets& targets) {
  const clang::Expr* condition = condition_of_jump(stretch.front());
  if (!condition) return;
  const std::vector<Way> ways = ways_out_of(stretch);
  const auto is_reached = [&](Way way) { return targets.contains(way) && !targets.at(way).is_past_a_jump; };
  const auto passes_nothing = [&](Way way) { return is_reached(way) && !targets.at(way).is_past_a_barrier; };
  if (llvm::all_of(ways, passes_nothing)) return;
  if (isa<clang::Expr, clang::DeclStmt>(stretch.back()) || !llvm::all_of(ways, is_reached) ||
      !can_be_delayed(ways[0], function_)) {
    is_foreseeable = false;
    return;
  }
  Delay& delay = delays.by_last[stretch.back()] = {delays.by_last.size(), condition};
  // If the group disagrees all take the jump, and some would have no value to return.
  if (ways.size() == 1 && (ways[0].by != By::returning || function_.getReturnType()->isVoidType()))
    delay.sure_barrier = targets.at(ways[0]).sure_barrier;
  if (ways.size() == 1) delay.waits_for_test = wait_for_test(delay, targets.at(ways[0]));
  const bool needs_no_scope = delay.sure_barrier || delay.waits_for_test;
  for (const Way way : ways)
    delay.ways.emplace_back(way, needs_no_scope || passes_nothing(way) ? 0 : scope_of_vote(way, targets.at(way)));
  for (const clang::Stmt* statement : stretch) {
    for (const clang::Stmt* jump : jumps_out_of(statement)) delays.by_jump[jump] = &delay;
  }
}

bool Convergence::wait_for_test(Delay& delay, const Target& target) {
  if (!target.round_barrier || rounds.contains(target.statement)) return false;
  if (!condition_of(target.statement)) {
    delay.sure_barrier = target.round_barrier;
    return false;
  }
  certain.erase(target.statement);
  rounds[target.statement] = {&delay, target.round_barrier};
  return true;
}

void Convergence::visit_parts(const clang::Stmt* statement, Targets targets) {
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) return visit_block(*block, std::move(targets));
  if (body_of(statement)) {
    for (Target& target : llvm::make_second_range(targets)) {
      target.is_past_a_barrier = true;
      target.sure_barrier = target.round_barrier = nullptr;
    }
    targets[{By::breaking}] = {.statement = statement,
                               .nearness = ++targets_made_,
                               .is_past_a_barrier = true,
                               .round_barrier = barrier_sure_in(body_of(statement))};
    targets[{By::continuing}] = {statement, ++targets_made_};
  } else if (isa<clang::SwitchStmt>(statement)) {
    targets[{By::breaking}] = {statement, ++targets_made_};
  }
  for (const clang::Stmt* part : statement->children()) visit(part, targets);
}

void Convergence::step_back(Targets& targets, Stretch stretch, bool meets) const {
  std::size_t furthest = SIZE_MAX;
  const std::vector<Way> ways = ways_out_of(stretch);
  for (const Way way : ways) {
    const Target taken = targets.contains(way) ? targets.at(way) : Target{.is_past_a_barrier = true};
    if (taken.is_past_a_barrier) furthest = std::min(furthest, taken.nearness);
  }
  const clang::Expr* barrier = barrier_sure_in(stretch.front());
  for (Target& target : llvm::make_second_range(targets)) {
    target.is_past_a_jump = !barrier && (target.is_past_a_jump || furthest < target.nearness);
    target.is_past_a_barrier |= meets;
    if (meets || !ways.empty()) target.sure_barrier = barrier;
    if (meets || !ways.empty()) target.round_barrier = nullptr;
  }
}

std::vector<Convergence::Stretch> Convergence::stretches_of(const clang::CompoundStmt& block) {
  std::vector<Stretch> stretches;
  for (Stretch rest{block.body_begin(), block.body_end()}; !rest.empty();) {
    std::size_t length = 1;
    const bool parts = !has_barrier(rest[0]) && condition_of_jump(bare(rest[0]));
    for (std::size_t next = 1; parts && next < rest.size(); ++next) {
      if (has_barrier(rest[next]) || isa<clang::LabelStmt, clang::SwitchCase>(rest[next])) break;
      if (!jumps_out_of(rest[next]).empty()) length = next + 1;
    }
    stretches.push_back(rest.take_front(length));
    rest = rest.drop_front(length);
  }
  return stretches;
}

void Convergence::visit_block(const clang::CompoundStmt& block, Targets targets) {
  const std::vector<Stretch> stretches = stretches_of(block);
  for (const Stretch stretch : llvm::reverse(stretches)) {
    const clang::Stmt* first = stretch.front();
    const std::vector<Way> ways = ways_out_of(stretch);
    // A label can end a scope only if there is no other way out before it.
    for (const Way way : ways) {
      std::erase_if(targets, [&](const auto& target) {
        return target.first.label && target.first != way && llvm::is_contained(block.body(), target.first.label);
      });
    }
    const std::size_t delays_before = delays.by_last.size();
    if (has_barrier(first)) {
      visit(first, targets);
    } else {
      delay_jumps(llvm::map_to_vector(stretch, bare), targets);
    }
    step_back(targets, stretch, has_barrier(first) || delays.by_last.size() > delays_before);
    if (const auto* label = dyn_cast<clang::LabelStmt>(first))
      targets[{By::going_to, label}] = {label, ++targets_made_};
  }
  std::set<const clang::Stmt*> awaited;
  for (const clang::Stmt* part : block.body()) {
    awaited.erase(part);
    for (const Way way : ways_out_of(part)) {
      if (scopes.contains(way.label)) awaited.insert(way.label);
    }
    if (!awaited.empty()) bypassed.insert(part);
  }
}

}  // namespace clsan::compiler
