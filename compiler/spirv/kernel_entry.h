#pragma once

#include "compiler/spirv/provenance.h"

namespace clsan::compiler::spirv {

/// Gives a rewritten kernel the hidden arguments of device/abi/arguments.h, and makes the state and the bounds of its
/// pointers from them. `reached` sums up the kernel and all that it calls.
TwinKernelInfo add_kernel_entry(const EntryPoint& entry, const FunctionSummary& reached, FunctionEditor& kernel,
                                Provenance& provenance);

}  // namespace clsan::compiler::spirv
