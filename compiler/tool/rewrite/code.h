#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// A piece of OpenCL C.
using Code = std::string;

/// Whether values of this type are accompanied by their bounds.
bool carries_bounds(clang::QualType type);

/// Small builders of the code that twins are made of.
namespace code {

/// The pointer to the work-item's clsan_Context, which every function of a twin has.
inline constexpr const char* kContext = "clsan";
inline constexpr const char* kNullBounds = "CLSAN_NULL";
inline constexpr const char* kUnknownBounds = "CLSAN_UNKNOWN";
/// Where the paths of a group become one. See passes/pocl_joins.cpp.
inline constexpr const char* kJoin = "CLSAN_JOIN";
/// The label of a kernel's epilogue.
inline constexpr const char* kExit = "clsan_exit";

inline Code spell(std::string_view text) { return Code(text); }
Code spell(std::integral auto number) { return std::to_string(number); }

Code join(const std::vector<Code>& parts, std::string_view separator);

/// `call("f", "x", 1)` gives `f(x, 1)`.
Code call(std::string_view function, const auto&... arguments) {
  return Code(function) + "(" + join({spell(arguments)...}, ", ") + ")";
}

/// A line of the preprocessor.
Code define(std::string_view name, const auto& value) { return "#define " + Code(name) + " " + spell(value) + "\n"; }

/// An expression of statements, whose last one gives its value.
Code block(const Code& statements);

/// Declares `name` with the value of `expression`, and none of its qualifiers.
Code saved(const Code& name, const Code& expression);

/// The number that checks compare for a pointer to this type.
Code address_of(const Code& pointer, clang::QualType pointee, const clang::ASTContext& context);

/// The name of the variable that holds the bounds of a function's parameter.
Code bounds_of_parameter(const clang::ParmVarDecl& parameter);

/// The name of the helper that has the body of a kernel which is also called.
Code body_of_kernel(const clang::FunctionDecl& kernel);

}  // namespace code

}  // namespace clsan::compiler
