#pragma once

#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// The kernel's parameters that OpenCL forbids. Those of Clang's errors that they explain are removed from `errors`.
std::vector<Flaw> forbidden_parameters(const Frontend& frontend, const clang::FunctionDecl& kernel,
                                       std::vector<Frontend::Error>& errors);

}  // namespace clsan::compiler
