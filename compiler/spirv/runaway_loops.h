#pragma once

#include "compiler/spirv/function_editor.h"

namespace clsan::compiler::spirv {

/// A loop that would have crashed may never end once its bad reads give zero. This has the function return from each
/// loop that ends on what it reads, after so many faults.
void end_runaway_loops(FunctionEditor& function);

}  // namespace clsan::compiler::spirv
