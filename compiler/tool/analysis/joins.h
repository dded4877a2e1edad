#pragma once

#include <set>

#include "compiler/tool/analysis/jumps.h"
#include "compiler/tool/analysis/module_summary.h"

namespace clsan::compiler {

/// Where all the paths that follow a barrier must become one before they go on. passes/pocl_joins.cpp says why.
///
/// The jumps in `taken` are deferred already, and are left as they are. Regions are numbered from `first_number` on.
JumpPlan plan_joins(const clang::FunctionDecl& function, const ModuleSummary& module,
                    const std::set<const clang::Stmt*>& taken, std::size_t first_number);

}  // namespace clsan::compiler
