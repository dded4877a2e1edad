#pragma once

#include <vector>

#include "compiler/tool/analysis/effects.h"

namespace clsan::compiler {

/// The assignments that may replace a value before anything can have read it.
struct Overwrites {
  std::vector<const clang::BinaryOperator*> assignments;
  /// The statement that has the last of them. Control always passes its end. Null if there are none.
  const clang::Stmt* last = nullptr;
};

/// Each looks at the statements that follow the store in its block.
Overwrites overwrites_after(const clang::BinaryOperator& store, const clang::ParentMap& parents, EffectCache& effects,
                            const clang::ASTContext& context);
Overwrites overwrites_after(const clang::DeclStmt& declaration, const clang::VarDecl& variable,
                            const clang::ParentMap& parents, EffectCache& effects);

}  // namespace clsan::compiler
