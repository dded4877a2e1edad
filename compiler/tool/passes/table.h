#pragma once

#include "compiler/tool/analysis/module_summary.h"
#include "compiler/tool/rewrite/pass.h"

namespace clsan::compiler {

/// What a pass is made with. Both outlive it.
struct PassInputs {
  const TwinRequest& request;
  const ModuleSummary& module;
};

/// The passes that this twin has, in the order in which they are called. Throws Unsupported if the request names a pass
/// that does not exist.
Passes make_passes(const PassInputs& inputs);

/// The OpenCL C that those passes call.
Code device_code(const TwinRequest& request);

}  // namespace clsan::compiler
