#include "compiler/tool/analysis/joins.h"

#include "compiler/tool/analysis/uniformity.h"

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
    for_each_part(statement, [&](const clang::Stmt* part) {
      if (const auto* label = dyn_cast<clang::LabelStmt>(part)) labels.insert(label);
    });
  }
  return labels;
}

class Finder {
 public:
  Finder(const clang::FunctionDecl& function, const Survey& survey, const Delays& voted)
      : function_(function), survey_(survey), voted_(voted), next_number_(voted.by_last.size()) {}

  void visit(const clang::Stmt* body) {
    if (!body) return;
    const auto* block = dyn_cast<clang::CompoundStmt>(body);
    // A pragma must stay in front of its loop, which braces would not allow.
    if (!block && body != bare(body) && !survey_.has_barrier(body)) return;
    Statements since_barrier;
    const clang::Stmt* may_skip_a_barrier = nullptr;
    for (const clang::Stmt* part : block ? Statements(block->body_begin(), block->body_end()) : Statements{body}) {
      if (isa<clang::LabelStmt, clang::SwitchCase>(part)) add(std::exchange(since_barrier, {}), true);
      part = bare(part);
      if (survey_.has_barrier(part)) {
        add(std::exchange(since_barrier, {}), false);
        const Statements bodies = bodies_in(part);
        for (const clang::Stmt* inner : bodies) visit(inner);
        may_skip_a_barrier = as_barrier(part) ? nullptr : part;
        if (!bodies.empty() || as_barrier(part)) continue;
      } else if (may_skip_a_barrier) {
        // Or the compiler may lead the path that skipped it further on, if a later condition is the same.
        funnels.by_last[std::exchange(may_skip_a_barrier, nullptr)] = {next_number_++};
      }
      since_barrier.push_back(part);
    }
    add(std::move(since_barrier), true);
  }

  Delays funnels;

 private:
  [[nodiscard]] Statements movable_jumps(const clang::Stmt* statement, const Labels& inside) const {
    Statements jumps = jumps_out_of(statement);
    std::erase_if(jumps, [&](const clang::Stmt* jump) {
      return voted_.by_jump.contains(jump) || inside.contains(way_of(jump).label) ||
             !can_be_delayed(way_of(jump), function_);
    });
    return jumps;
  }

  /// Statements that lead on to a barrier need a funnel only for their jumps.
  void add(Statements stretch, bool ends_at_a_join) {
    const Labels inside = labels_in(stretch);
    const auto can_be_last = [&](const clang::Stmt* statement) {
      return !isa<clang::DeclStmt, clang::NullStmt>(statement) &&
             (ends_at_a_join || !movable_jumps(statement, inside).empty());
    };
    while (!stretch.empty() && !can_be_last(stretch.back())) stretch.pop_back();
    if (stretch.empty()) return;
    Delay& funnel = funnels.by_last[stretch.back()] = {next_number_++};
    funnel.always_jumps =
        always_jumps(stretch.back()) && movable_jumps(stretch.back(), inside) == jumps_out_of(stretch.back());
    for (const clang::Stmt* statement : stretch) {
      for (const clang::Stmt* jump : movable_jumps(statement, inside)) {
        funnels.by_jump[jump] = &funnel;
        if (!llvm::is_contained(llvm::make_first_range(funnel.ways), way_of(jump)))
          funnel.ways.emplace_back(way_of(jump), 0);
      }
    }
  }

  const clang::FunctionDecl& function_;
  const Survey& survey_;
  const Delays& voted_;
  std::size_t next_number_;
};

}  // namespace

Delays find_funnels(const clang::FunctionDecl& function, const Survey& survey, const Delays& voted) {
  Finder finder{function, survey, voted};
  if (survey.has_barrier(function.getBody())) finder.visit(function.getBody());
  return std::move(finder.funnels);
}

}  // namespace clsan::compiler
