#pragma once

#include <map>
#include <set>

#include "compiler/spirv/module.h"

/// Steps that leave a module's meaning alone, and spare the analyses some forms.
namespace clsan::compiler::spirv {

/// Throws unless it is a module of 64-bit kernels whose calls and pointers clsan can follow.
void require_known_features(const Module& module);

void expand_decoration_groups(Module& module);

/// Makes ordinary constants of the specialisation constants. `values` has the bytes of those that were set, by SpecId.
void specialise(Module& module, const std::map<std::uint32_t, std::string>& values);

/// LLVM's translator makes two functions of each kernel: the kernel, and an entry point that only calls it. On reading
/// it drops that wrapper again. This does the same, unless something else calls the kernel too, here or by `imports`.
void unwrap_kernels(Module& module, const std::set<std::string>& imports);

/// Adds the names that the module imports.
void add_imports(const Module& module, std::set<std::string>& imports);

/// Removes the names, decorations, entry points and execution modes of ids that are gone.
void forget(Instructions& globals, const std::set<Id>& gone);

/// Adds every id that the function defines.
void add_ids(const Function& function, std::set<Id>& ids);

/// Whether the instruction names or decorates the id in its first operand.
bool is_annotation(const Instruction& instruction);

bool is_decoration(const Instruction& instruction, spv::Decoration decoration);

}  // namespace clsan::compiler::spirv
