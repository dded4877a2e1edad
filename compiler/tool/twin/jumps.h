#pragma once

#include <vector>

#include "compiler/tool/clang.h"

/// Questions about `return`, `goto`, `break` and `continue`.
namespace clsan::compiler {

/// Where a jump leads, seen from outside the statement that it leaves.
struct Way {
  enum class By : std::uint8_t { returning, going_to, breaking, continuing };

  auto operator<=>(const Way&) const = default;

  By by;
  const clang::LabelStmt* label = nullptr;
};

Way way_of(const clang::Stmt* jump);

/// The jumps in a statement that leave it.
std::vector<const clang::Stmt*> jumps_out_of(const clang::Stmt* statement);

/// Their different ways, in the order of Way::By.
std::vector<Way> ways_out_of(llvm::ArrayRef<const clang::Stmt*> statements);

/// Whether it ends with a jump.
bool always_jumps(const clang::Stmt* statement);

}  // namespace clsan::compiler
