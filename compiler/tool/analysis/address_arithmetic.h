#pragma once

#include <map>
#include <set>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// Which of a function's pointers are made by turning another into a number, and moving that:
///
///     size_t at = (size_t)image;                       // the start
///     at += y * pitch;
///     global float* row = (global float*)at;           // belongs to `image`, even if it now lies outside
///
/// A number is followed through offsets, masks that align it, and variables. It is no longer followed once it may hold
/// the distance between two addresses, or come from either of two casts.
class AddressArithmetic {
 public:
  /// The variables in `aliased` may change without being named.
  AddressArithmetic(const clang::FunctionDecl& function, const std::set<const clang::VarDecl*>& aliased);

  /// For a cast from a number to a pointer, the cast that made the number from a pointer. Null if there is none.
  [[nodiscard]] const clang::CastExpr* start_of(const clang::Expr& cast) const;
  [[nodiscard]] bool is_start(const clang::CastExpr& cast) const { return used_.contains(&cast); }

 private:
  std::map<const clang::Expr*, const clang::CastExpr*> starts_;
  std::set<const clang::CastExpr*> used_;
};

}  // namespace clsan::compiler
