#include "compiler/tool/analysis/jumps.h"

#include <set>

#include "compiler/tool/analysis/module_summary.h"

namespace clsan::compiler {
namespace {

using llvm::isa;
using By = Way::By;

bool is_jump(const clang::Stmt* statement) {
  return isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(statement);
}

void gather(const clang::Stmt* statement, bool in_loop, bool in_switch, std::vector<const clang::Stmt*>& jumps) {
  if (!statement) return;
  const bool stays =
      (isa<clang::ContinueStmt>(statement) && in_loop) || (isa<clang::BreakStmt>(statement) && (in_loop || in_switch));
  if (is_jump(statement) && !stays) jumps.push_back(statement);
  in_loop |= isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement);
  in_switch |= isa<clang::SwitchStmt>(statement);
  for (const clang::Stmt* child : statement->children()) gather(child, in_loop, in_switch, jumps);
}

}  // namespace

bool can_be_delayed(Way way, const clang::FunctionDecl& function) {
  const auto* record = function.getReturnType()->getAs<clang::RecordType>();
  const bool has_a_name = function.getReturnType().getAsString().find('(') == std::string::npos;
  return way.by != By::returning || (has_a_name && !(record && record->hasConstFields()));
}

const clang::Stmt* bare(const clang::Stmt* statement) {
  if (const auto* label = llvm::dyn_cast<clang::LabelStmt>(statement)) return bare(label->getSubStmt());
  if (const auto* label = llvm::dyn_cast<clang::SwitchCase>(statement)) return bare(label->getSubStmt());
  const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(statement);
  return attributed ? bare(attributed->getSubStmt()) : statement;
}

Way way_of(const clang::Stmt* jump) {
  if (const auto* go = llvm::dyn_cast<clang::GotoStmt>(jump)) return {By::going_to, go->getLabel()->getStmt()};
  if (isa<clang::ReturnStmt>(jump)) return {By::returning};
  return {isa<clang::BreakStmt>(jump) ? By::breaking : By::continuing};
}

std::vector<const clang::Stmt*> jumps_out_of(const clang::Stmt* statement) {
  std::vector<const clang::Stmt*> jumps;
  gather(statement, false, false, jumps);
  if (llvm::none_of(jumps, llvm::IsaPred<clang::GotoStmt>)) return jumps;
  for_each_part(statement, [&](const clang::Stmt* part) {
    if (isa<clang::LabelStmt>(part)) std::erase_if(jumps, [&](const auto* jump) { return way_of(jump).label == part; });
  });
  return jumps;
}

std::vector<Way> ways_out_of(llvm::ArrayRef<const clang::Stmt*> statements) {
  std::set<Way> ways;
  for (const clang::Stmt* statement : statements) {
    for (const clang::Stmt* jump : jumps_out_of(statement)) ways.insert(way_of(jump));
  }
  return {ways.begin(), ways.end()};
}

bool always_jumps(const clang::Stmt* statement) {
  const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(statement);
  return block ? always_jumps(block->body_back()) : statement && is_jump(statement);
}

}  // namespace clsan::compiler
