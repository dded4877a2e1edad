#pragma once

namespace clang {
class CompilerInstance;
}  // namespace clang

namespace clsan::compiler {

/// Lets a source see the functions in Clang's table of built-ins, as if a driver's header had declared them all.
void declare_built_ins_on_demand(clang::CompilerInstance& compiler);

}  // namespace clsan::compiler
