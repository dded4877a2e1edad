#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "compiler/tool/facts/expression.h"
#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

class FunctionContext;

/// Fills Twin::invariants with what one function's accesses depend on. Only a kernel that nothing calls has any.
class Invariants {
 public:
  /// For Site::invariants.
  std::vector<std::uint32_t> of(const clang::Expr& access, const FunctionContext& function);

 private:
  std::optional<std::map<const clang::VarDecl*, SymbolicValue>> values_;
  std::map<const clang::VarDecl*, std::uint32_t> indices_;
};

}  // namespace clsan::compiler
