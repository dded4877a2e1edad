#pragma once

#include "compiler/tool/analysis/jumps.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Tells the function, and so the other passes, that this plan's jumps are taken care of.
void reserve_jumps(FunctionContext& function, const JumpPlan& plan);

/// The variable that holds 1 plus the index of the target of the jump that is put off, or 0.
Code pending_target(const DeferredJumps& jumps);

/// If the statement is one of the plan's jumps, makes it note its target and go to the end of its region.
void defer_if_planned(FunctionContext& function, const JumpPlan& plan, const clang::Stmt& statement);

/// The code that ends a region. It has the label, then `first`, and then takes each jump if its condition holds.
/// `decide` may change each condition, of the target with that index.
Code end_of_region(FunctionContext& function, const DeferredJumps& jumps, const Code& first,
                   llvm::function_ref<void(std::size_t index, Code& condition)> decide = {});

}  // namespace clsan::compiler
