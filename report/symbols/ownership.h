#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/symbols/frame.h"
#include "report/symbols/stack.h"

/// Whose code a call is in: the user's own, a library's, or that of a language's runtime.
namespace clsan::report {

/// Whether a source file is a library's. `unit` is the file whose compilation read it.
bool is_library_source(std::string_view file, std::string_view unit);
/// For a function whose source file is unknown.
bool is_library_function(std::string_view demangled);
/// Whether all its code is a library's, whatever its source files are.
bool is_library_module(const Module& module);
/// Whether it is in Python's standard library or in someone else's package.
bool is_library_script(std::string_view file);

/// Whether the script is in the Python package of that name, be that installed or in a checkout.
bool is_in_package(std::string_view file, std::string_view package);

/// The demangled name with nothing between its outer brackets, as in "void sort<...>(...)".
std::string without_arguments(std::string_view demangled);

/// What makes OpenCL calls for a program that is written in another language.
enum class Runtime : std::uint8_t {
  none,
  managed,  ///< An interpreter or a virtual machine, with no native code of the user's between it and the call.
  sycl,
};

Runtime runtime_behind(Stack stack);

/// Drops the innermost frames that are in a SYCL runtime's libraries and headers, unless those are all.
void skip_runtime_frames(std::vector<Frame>& frames);

}  // namespace clsan::report
