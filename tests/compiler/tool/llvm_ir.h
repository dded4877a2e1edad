#pragma once

#include <map>
#include <string>

namespace clsan::testing {

/// Unoptimised LLVM IR of an OpenCL C 1.2 source, as text. Throws if Clang rejects it.
std::string to_llvm_ir(const std::string& source);

struct Accesses {
  int all = 0;
  int unguarded = 0;
};

/// For each function but those of the twin's runtime.
///
/// An access is a load, a store or a built-in's call that uses an image, or global, constant, local or volatile memory.
/// It is guarded if the only way into its block is a branch taken when a check passes, or if a check decides one of
/// its operands, as with the length of an async copy.
std::map<std::string, Accesses> accesses_in(const std::string& llvm_ir);

}  // namespace clsan::testing
