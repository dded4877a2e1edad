#pragma once

#include <set>

#include "compiler/tool/analysis/effects.h"

namespace clsan::compiler {

/// The statements of a function that lie in a read-only interval: after a barrier that fences local memory and before
/// the next one, with no write to local memory between the two. A read of local memory there cannot race.
///
///     barrier(CLK_LOCAL_MEM_FENCE);
///     for (int k = 0; k < 16; k++) sum += a[y][k] * b[k][x];    // This loop is one.
///     barrier(CLK_LOCAL_MEM_FENCE);
std::set<const clang::Stmt*> find_read_only_intervals(const clang::FunctionDecl& function, bool starts_kernel,
                                                      EffectCache& effects);

}  // namespace clsan::compiler
