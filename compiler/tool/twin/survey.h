#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/tool/frontend.h"
#include "compiler/twin.h"

namespace clsan::compiler {

/// Calls `visit` for the statement and for all that is inside it.
void for_each_part(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt*)> visit);

/// The variable that the expression names, if that is all it does.
const clang::VarDecl* named_variable(const clang::Expr* expression);

/// Empty unless a named function is called.
llvm::StringRef called_name(const clang::CallExpr& call);

/// Null unless the statement is a call of a whole work-group's barrier.
const clang::CallExpr* as_barrier(const clang::Stmt* statement);

/// What a statement does to the variables that it names.
struct Changes {
  explicit Changes(const clang::Stmt* statement);

  std::set<const clang::VarDecl*> assigned;
  std::set<const clang::VarDecl*> exposed;  ///< Their address is taken.
  bool has_labels = false;
};

/// What has to be known of all units before any is rewritten. Functions go by name, as they do for the linker.
struct Survey {
  void add(const Frontend& unit);
  /// The function and all that it calls.
  [[nodiscard]] std::set<std::string> reach(const std::string& function) const;
  /// Whether the function is, or calls, a barrier or another built-in that all of a group's work-items must call.
  [[nodiscard]] bool needs_whole_group(const std::string& function) const;
  /// Whether the statement calls such a function.
  [[nodiscard]] bool has_barrier(const clang::Stmt* statement) const;

  std::map<std::string, std::set<std::string>> callees;  ///< Has a key for each function that the program defines.
  std::set<std::string> called;
  /// The least alignment of a pointer that is cast to a more strictly aligned one.
  std::uint64_t loosest_cast = UINT64_MAX;
  bool has_state = false;

 private:
  mutable std::map<std::string, bool> needs_whole_group_;
  mutable std::map<const clang::Stmt*, bool> has_barrier_;
};

}  // namespace clsan::compiler
