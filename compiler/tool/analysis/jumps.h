#pragma once

#include <map>
#include <vector>

#include "compiler/tool/frontend/clang.h"

/// Questions about `return`, `goto`, `break` and `continue`.
namespace clsan::compiler {

/// Where a jump leads, seen from outside the statement that it leaves.
struct Way {
  enum class By : std::uint8_t { returning, going_to, breaking, continuing };

  auto operator<=>(const Way&) const = default;

  By by;
  const clang::LabelStmt* label = nullptr;
};

/// Neighbouring statements whose jumps are put off until the last one has ended.
struct Delay {
  std::size_t number;
  const clang::Expr* condition = nullptr;           ///< The first that decides on a jump, if there are votes.
  std::vector<std::pair<Way, std::uint32_t>> ways;  ///< Each with its vote's scope, or 0 for no vote.
  bool always_jumps = false;
  bool waits_for_test = false;  ///< Its only way is a `break`, which is taken at the loop's next test.
  const clang::Expr* sure_barrier =
      nullptr;  ///< What those that do not take the only way will reach. It needs no scope.
};

struct Delays {
  std::map<const clang::Stmt*, Delay> by_last;
  std::map<const clang::Stmt*, const Delay*> by_jump;
};

/// A delayed `return` has to declare a variable of its type, and assign to it.
bool can_be_delayed(Way way, const clang::FunctionDecl& function);

/// The statement without its labels and attributes.
const clang::Stmt* bare(const clang::Stmt* statement);

Way way_of(const clang::Stmt* jump);

/// The jumps in a statement that leave it.
std::vector<const clang::Stmt*> jumps_out_of(const clang::Stmt* statement);

/// Their different ways, in the order of Way::By.
std::vector<Way> ways_out_of(llvm::ArrayRef<const clang::Stmt*> statements);

/// Whether it ends with a jump.
bool always_jumps(const clang::Stmt* statement);

}  // namespace clsan::compiler
