#pragma once

#include <filesystem>
#include <string>

/// Makes and judges SPIR-V modules with the distribution's tools. A tool's failure is thrown, with what it said.
namespace clsan::testing {

/// Compiles a file of OpenCL C with Clang's options, such as "-O1 -g".
std::string compile_to_spirv(const std::filesystem::path& source, const std::string& options);

/// Compiles OpenCL C 1.2 to the text of LLVM's IR.
std::string compile_to_ir(const std::string& source);

/// From the text form, as SPIR-V 1.2.
std::string assemble_spirv(const std::string& text);

/// What spirv-val objects to. Empty for a valid module.
std::string spirv_errors(const std::string& module);

}  // namespace clsan::testing
