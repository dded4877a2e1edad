#pragma once

#include <map>
#include <set>
#include <vector>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// What running a statement may do to variables and to the flow of control.
struct Effects {
  std::set<const clang::VarDecl*> assigned;
  std::set<const clang::VarDecl*> aliased;  ///< They may change without being named.
  bool breaks = false;                      ///< Of a loop or switch around the statement, like `continues`.
  bool continues = false;
  bool leaves = false;      ///< By return or goto, or because it halts.
  bool halts = false;       ///< It may end the work-item, also in a helper.
  bool has_labels = false;  ///< Control may enter it in the middle, by goto or by a switch around it.

  [[nodiscard]] bool jumps() const { return breaks || continues || leaves; }
};

/// Works out the effects of each statement once. It must not outlive the units that it was asked about.
class EffectCache {
 public:
  const Effects& of(const clang::Stmt* statement);

 private:
  void gather(const clang::Stmt* node, Effects& effects);

  std::map<const clang::Stmt*, Effects> known_;
};

/// Where a jump leads, seen from outside the statement that it leaves.
struct JumpTarget {
  enum class Kind : std::uint8_t { returning, going_to, breaking, continuing };

  auto operator<=>(const JumpTarget&) const = default;

  Kind kind;
  const clang::LabelStmt* label = nullptr;
};

JumpTarget target_of(const clang::Stmt* jump);

/// The jumps in a statement that leave it.
std::vector<const clang::Stmt*> jumps_out_of(const clang::Stmt* statement);

/// Their different targets, in the order of JumpTarget::Kind.
std::vector<JumpTarget> targets_out_of(llvm::ArrayRef<const clang::Stmt*> statements);

/// Whether it ends with a jump.
bool always_jumps(const clang::Stmt* statement);

}  // namespace clsan::compiler
