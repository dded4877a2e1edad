#pragma once

#include "compiler/spirv/provenance.h"

namespace clsan::compiler::spirv {

/// Makes all the edits to a function, apart from the entry of a kernel, and completes its summary.
void rewrite_function(FunctionEditor& function, Provenance& provenance);

/// The prototype by which a twin imports the twin of a function in another unit.
Function import_of_twin(Function prototype, const Definition& definition, const TwinContext& context, Builder& builder);

}  // namespace clsan::compiler::spirv
