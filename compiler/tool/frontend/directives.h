#pragma once

#include <vector>

#include "compiler/tool/frontend/clang.h"

/// Small questions about preprocessor directives.
namespace clsan::compiler {

/// Whether the place lies before the source: among the driver's declarations, or the macros of -D and -U.
bool is_predefined(const clang::Preprocessor& reader, clang::SourceLocation location);

/// The same without -D and -U.
bool is_drivers(const clang::Preprocessor& reader, clang::SourceLocation location);

/// The tokens from `start` to the end of its directive, over any continuation lines. No macro is expanded.
std::vector<clang::Token> rest_of_directive(const clang::Preprocessor& reader, clang::SourceLocation start);

/// The names among these tokens, and those that the program's own macros among them lead to. Each comes once.
std::vector<const clang::IdentifierInfo*> names_reached(const clang::Preprocessor& reader,
                                                        llvm::ArrayRef<clang::Token> tokens);

/// The name's present definition, if the source or its options made that.
const clang::MacroInfo* programs_macro(const clang::Preprocessor& reader, const clang::IdentifierInfo* name);

}  // namespace clsan::compiler
