#pragma once

#include "compiler/protocol/twin.h"

/// The front end for programs that come as SPIR-V. docs/internals/spirv.md describes it. Neither function throws for a
/// module that is malformed or unknown: the answer has an error or a failure.
namespace clsan::compiler::spirv {

Facts find_facts(const Request& request);
Twin rewrite(const TwinRequest& request);

}  // namespace clsan::compiler::spirv
