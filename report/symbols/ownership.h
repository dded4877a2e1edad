#pragma once

#include <string>
#include <string_view>

#include "report/symbols/stack.h"

/// Whose code a call is in: the user's own, a library's, or that of a language's runtime.
namespace clsan::report {

/// Whether a source file is a library's. `unit` is the file whose compilation read it.
bool is_library_source(std::string_view file, std::string_view unit);
/// For a function whose source file is unknown.
bool is_library_function(std::string_view demangled);
/// Whether it is in Python's standard library or in an installed package.
bool is_library_script(std::string_view file);

/// The demangled name with nothing between its outer brackets, as in "void sort<...>(...)".
std::string without_arguments(std::string_view demangled);

/// Whether the call was made for an interpreter or a virtual machine, by no native code of the user's.
bool is_for_runtime(Stack stack);

}  // namespace clsan::report
