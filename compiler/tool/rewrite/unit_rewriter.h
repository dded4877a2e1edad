#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// By a kernel's name, the parentheses around its parameters in each of its declarations.
using KernelParameters = std::multimap<std::string, TokenStream::Span>;

/// Rewrites each function of a unit, with its signature. Those that are not `wanted` are left as prototypes.
KernelParameters rewrite_unit(UnitContext& unit, const std::set<std::string>& wanted,
                              Summaries<FunctionSummary>& summaries);

/// Which kernels take the table of allocations is known only when all units have been rewritten.
void add_table_parameters(TokenStream& tokens, const KernelParameters& lists, const Twin& twin);

}  // namespace clsan::compiler
