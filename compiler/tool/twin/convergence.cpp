#include "compiler/tool/twin/convergence.h"

#include <bit>

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

enum Jump : unsigned { kContinue = 1, kBreak = 2, kReturn = 4, kGoto = 8 };

bool is_loop(const clang::Stmt* statement) { return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement); }

unsigned jump_of(const clang::Stmt* statement) {
  if (isa<clang::ContinueStmt>(statement)) return kContinue;
  if (isa<clang::BreakStmt>(statement)) return kBreak;
  if (isa<clang::ReturnStmt>(statement)) return kReturn;
  return isa<clang::GotoStmt>(statement) ? kGoto : 0U;
}

unsigned jumps_out_of(const clang::Stmt* statement) {
  if (!statement) return 0;
  unsigned jumps = jump_of(statement);
  for (const clang::Stmt* child : statement->children()) jumps |= jumps_out_of(child);
  if (is_loop(statement)) return jumps & ~(kContinue | kBreak);
  return isa<clang::SwitchStmt>(statement) ? jumps & ~kBreak : jumps;
}

bool always_jumps(const clang::Stmt* statement) {
  const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(statement);
  return block ? always_jumps(block->body_back()) : statement && jump_of(statement) != 0;
}

bool jumps_on_one_side(const clang::Stmt* statement) {
  const auto* branch = dyn_cast<clang::IfStmt>(statement);
  return branch && ((always_jumps(branch->getThen()) && jumps_out_of(branch->getElse()) == 0) ||
                    (always_jumps(branch->getElse()) && jumps_out_of(branch->getThen()) == 0));
}

const clang::Expr* barrier_sure_in(const clang::Stmt* statement) {
  if (const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(statement)) {
    return called_name(*call) == "barrier" || called_name(*call) == "work_group_barrier" ? call : nullptr;
  }
  if (!llvm::isa_and_nonnull<clang::CompoundStmt>(statement)) return nullptr;
  for (const clang::Stmt* part : statement->children()) {
    if (const clang::Expr* barrier = barrier_sure_in(part)) return barrier;
    if (jumps_out_of(part) != 0) break;
  }
  return nullptr;
}

}  // namespace

Convergence::Convergence(const clang::FunctionDecl& function, const Survey& survey, const Uniformity& uniformity,
                         std::uint32_t& next_scope)
    : survey_(survey), uniformity_(uniformity), next_scope_(next_scope) {
  if (has_barrier(function.getBody())) visit(function.getBody(), {});
}

bool Convergence::has_barrier(const clang::Stmt* statement) {
  if (!statement) return false;
  if (const auto known = has_barrier_.find(statement); known != has_barrier_.end()) return known->second;
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  return has_barrier_[statement] =
             (call && call->getDirectCallee() &&
              survey_.needs_whole_group(call->getDirectCallee()->getNameAsString())) ||
             llvm::any_of(statement->children(), [&](const clang::Stmt* child) { return has_barrier(child); });
}

std::uint32_t Convergence::scope(const clang::Stmt* statement) {
  const auto [entry, is_new] = scopes.try_emplace(statement, next_scope_);
  if (is_new) next_scope_ += 2;
  return entry->second;
}

void Convergence::visit(const clang::Stmt* statement, Ahead ahead) {
  if (!statement) return;
  if (!uniformity_.varies(condition_of(statement))) return visit_parts(statement, ahead);

  const unsigned jumps = jumps_out_of(statement);
  const unsigned skipping = jumps & ((ahead.of_continue ? kContinue : 0U) | (ahead.of_break ? kBreak : 0U) |
                                     (ahead.of_return ? kReturn : 0U) | kGoto);
  if (skipping == 0 && !has_barrier(statement)) return;
  const auto* branch = dyn_cast<clang::IfStmt>(statement);
  if (const clang::Expr* barrier = barrier_sure_in(branch ? branch->getThen() : body_of(statement))) {
    certain[statement] = barrier;
    return visit_parts(statement, ahead);
  }
  const bool has_one_target =
      std::popcount(jumps) <= 1 && jumps != kGoto && (jumps == 0 || jumps == kReturn || ahead.loop);
  if (!(branch || is_loop(statement)) || !has_one_target || (skipping != 0 && !jumps_on_one_side(statement))) {
    is_foreseeable = false;
    return;
  }
  if (jumps == kReturn) {
    votes[statement] = kFunctionScope;
  } else {
    votes[statement] = scope(jumps == 0 ? statement : ahead.loop) + (jumps == kContinue ? 1 : 0);
  }
  visit_parts(statement, ahead);
}

void Convergence::visit_parts(const clang::Stmt* statement, Ahead ahead) {
  if (is_loop(statement)) {
    ahead = {
        .loop = statement, .of_break = has_barrier(statement), .of_return = ahead.of_return || has_barrier(statement)};
  } else if (isa<clang::SwitchStmt>(statement)) {
    ahead.loop = nullptr;
    ahead.of_break = false;
  }
  const std::vector<const clang::Stmt*> parts(statement->child_begin(), statement->child_end());
  for (const clang::Stmt* part : llvm::reverse(parts)) {
    visit(part, ahead);
    if (isa<clang::CompoundStmt>(statement) && has_barrier(part))
      ahead.of_continue = ahead.of_break = ahead.of_return = true;
  }
}

}  // namespace clsan::compiler
