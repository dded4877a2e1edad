#pragma once

#include <string>
#include <vector>

namespace clsan::compiler::spirv {

/// What to call each of a program's kernels. A SYCL kernel's symbol is the mangled name of a type, which becomes such
/// as "main::Blur". A long name loses its innermost brackets, and a repeated one gets a number.
std::vector<std::string> kernel_names(const std::vector<std::string>& symbols);

}  // namespace clsan::compiler::spirv
