#pragma once

#include <set>

#include "compiler/tool/analysis/module_summary.h"
#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// Which values may differ between the work-items of a group. Erring towards "may" costs only time.
class Uniformity {
 public:
  /// With `is_alone`, no other unit calls this one's functions.
  Uniformity(const Frontend& unit, const ModuleSummary& module, bool is_alone);

  [[nodiscard]] bool varies(const clang::Stmt* expression) const;

 private:
  /// Returns whether some work-items may leave the statement early. `is_partial` tells that only some run it.
  bool spread(const clang::Stmt* statement, bool is_partial, const clang::FunctionDecl& function);
  void spread_to_parameters(const clang::CallExpr& call);

  std::set<const clang::Decl*> varying_;            ///< Variables, and functions for their results.
  std::set<const clang::FunctionDecl*> scattered_;  ///< Only some take one of their gotos.
};

}  // namespace clsan::compiler
