#pragma once

#include <map>
#include <set>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// What running a statement may do to variables and to the flow of control.
struct Effects {
  std::set<const clang::VarDecl*> assigned;
  std::set<const clang::VarDecl*> aliased;  ///< They may change without being named.
  bool breaks = false;                      ///< Of a loop or switch around the statement, like `continues`.
  bool continues = false;
  bool leaves = false;  ///< By return or goto, or because it halts.
  bool halts = false;   ///< It may end the work-item, also in a helper.

  bool jumps() const { return breaks || continues || leaves; }
};

class EffectCache {
 public:
  const Effects& of(const clang::Stmt* statement);

 private:
  void gather(const clang::Stmt* node, bool in_loop, bool in_switch, Effects& effects);

  std::map<const clang::Stmt*, Effects> known_;
};

}  // namespace clsan::compiler
