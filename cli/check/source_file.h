#pragma once

#include <span>
#include <string>

#include "compiler/protocol/request.h"

namespace clsan::cli {

/// The OpenCL C version that the options ask for, with no device's macros. Throws Failure.
compiler::Dialect dialect_of(std::span<const std::string> build_options);

/// The file, as a program would give it to clBuildProgram. Throws Failure.
compiler::Unit read_unit(const std::string& path, std::span<const std::string> build_options,
                         const compiler::Dialect& dialect);

}  // namespace clsan::cli
