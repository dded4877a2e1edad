// Cuts each block that has a barrier into regions: the runs of statements between its barriers and labels. A region
// ends with a join if other paths arrive there, as at the end of the block, or if it has jumps, which are deferred to
// it.
//
//   for (...) { barrier(...); if (a) continue; work(); }
//
// has one region after the barrier, and both the `continue` and the end of `work()` pass its join.

#include "compiler/tool/analysis/joins.h"

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Labels = std::set<const clang::LabelStmt*>;
using Statements = std::vector<const clang::Stmt*>;

/// The statements that this one chooses between, repeats or groups.
Statements bodies_in(const clang::Stmt* statement) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) return {branch->getThen(), branch->getElse()};
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return {choice->getBody()};
  if (isa<clang::CompoundStmt>(statement)) return {statement};
  return body_of(statement) ? Statements{body_of(statement)} : Statements{};
}

Labels labels_in(const Statements& statements) {
  Labels labels;
  for (const clang::Stmt* statement : statements) {
    for_each_node(statement, [&](const clang::Stmt* part) {
      if (const auto* label = dyn_cast<clang::LabelStmt>(part)) labels.insert(label);
    });
  }
  return labels;
}

class JoinFinder {
 public:
  JoinFinder(const clang::FunctionDecl& function, const ModuleSummary& module,
             const std::set<const clang::Stmt*>& taken, std::size_t first_number)
      : function_(function), module_(module), taken_(taken), next_number_(first_number) {}

  void visit(const clang::Stmt* body) {
    if (!body) return;
    const auto* block = dyn_cast<clang::CompoundStmt>(body);
    // A pragma must stay in front of its loop, which braces would not allow.
    if (!block && body != bare(body) && !module_.has_barrier(body)) return;
    Statements since_barrier;
    const clang::Stmt* may_skip_a_barrier = nullptr;
    for (const clang::Stmt* part : block ? Statements(block->body_begin(), block->body_end()) : Statements{body}) {
      if (isa<clang::LabelStmt, clang::SwitchCase>(part)) add(std::exchange(since_barrier, {}), true);
      part = bare(part);
      if (module_.has_barrier(part)) {
        add(std::exchange(since_barrier, {}), false);
        const Statements bodies = bodies_in(part);
        for (const clang::Stmt* inner : bodies) visit(inner);
        may_skip_a_barrier = as_barrier(part) ? nullptr : part;
        if (!bodies.empty() || as_barrier(part)) continue;
      } else if (may_skip_a_barrier) {
        // Or the compiler may lead the path that skipped it further on, if a later condition is the same.
        joins.by_last[std::exchange(may_skip_a_barrier, nullptr)] = {next_number_++};
      }
      since_barrier.push_back(part);
    }
    add(std::move(since_barrier), true);
  }

  JumpPlan joins;

 private:
  [[nodiscard]] Statements movable_jumps(const clang::Stmt* statement, const Labels& inside) const {
    Statements jumps = jumps_out_of(statement);
    std::erase_if(jumps, [&](const clang::Stmt* jump) {
      return taken_.contains(jump) || inside.contains(target_of(jump).label) ||
             !can_be_deferred(target_of(jump), function_);
    });
    return jumps;
  }

  /// Statements that lead on to a barrier need a join only for their jumps.
  void add(Statements region, bool ends_at_a_merge) {
    const Labels inside = labels_in(region);
    const auto can_be_last = [&](const clang::Stmt* statement) {
      return !isa<clang::DeclStmt, clang::NullStmt>(statement) &&
             (ends_at_a_merge || !movable_jumps(statement, inside).empty());
    };
    while (!region.empty() && !can_be_last(region.back())) region.pop_back();
    if (region.empty()) return;
    DeferredJumps& join = joins.by_last[region.back()] = {next_number_++};
    join.always_jumps =
        always_jumps(region.back()) && movable_jumps(region.back(), inside) == jumps_out_of(region.back());
    for (const clang::Stmt* statement : region) {
      for (const clang::Stmt* jump : movable_jumps(statement, inside)) {
        joins.by_jump[jump] = &join;
        if (!llvm::is_contained(llvm::make_first_range(join.targets), target_of(jump)))
          join.targets.emplace_back(target_of(jump), 0);
      }
    }
  }

  const clang::FunctionDecl& function_;
  const ModuleSummary& module_;
  const std::set<const clang::Stmt*>& taken_;
  std::size_t next_number_;
};

}  // namespace

JumpPlan plan_joins(const clang::FunctionDecl& function, const ModuleSummary& module,
                    const std::set<const clang::Stmt*>& taken, std::size_t first_number) {
  JoinFinder finder{function, module, taken, first_number};
  if (module.has_barrier(function.getBody())) finder.visit(function.getBody());
  return std::move(finder.joins);
}

}  // namespace clsan::compiler
