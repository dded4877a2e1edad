#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/protocol/twin.h"
#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/frontend/frontend.h"
#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {

/// Calls `visit` for the statement and for all that is inside it.
void for_each_part(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt*)> visit);

/// How a function is known across units: by its name and, if it is overloadable, the types of its parameters.
std::string link_name(const clang::FunctionDecl& function);

/// Null unless the statement is a call of a whole work-group's barrier.
const clang::CallExpr* as_barrier(const clang::Stmt* statement);

/// What a statement does to the variables that it names.
struct Changes {
  explicit Changes(const clang::Stmt* statement);

  std::set<const clang::VarDecl*> assigned;
  std::set<const clang::VarDecl*> exposed;  ///< Their address is taken.
  bool has_labels = false;
};

/// What has to be known of all units before any is rewritten. Functions go by their link_name.
struct Survey {
  explicit Survey(const std::vector<const Frontend*>& units);

  /// Whether one of the units has the function's body.
  [[nodiscard]] bool defines(const clang::FunctionDecl& function) const;
  /// The function and all that it calls.
  [[nodiscard]] std::set<std::string> reach(const std::string& function) const;
  /// Whether the function reaches a barrier or another built-in that all of a group's work-items must call.
  [[nodiscard]] bool needs_whole_group(const std::string& function) const;
  /// Whether the statement calls such a function or built-in.
  [[nodiscard]] bool has_barrier(const clang::Stmt* statement) const;

  std::map<std::string, std::set<std::string>> callees;  ///< Has a key for each function that the program defines.
  std::set<std::string> called;
  /// The least alignment of a pointer that is cast to a more strictly aligned one.
  std::uint64_t loosest_cast = UINT64_MAX;
  bool has_sub_group_barriers = false;

 private:
  void add(const clang::FunctionDecl& function);
  void add_callee(const std::string& caller, const clang::FunctionDecl& callee);

  std::set<std::string> with_own_barriers_;
  mutable std::map<std::string, bool> needs_whole_group_;
  mutable std::map<const clang::Stmt*, bool> has_barrier_;
};

}  // namespace clsan::compiler
