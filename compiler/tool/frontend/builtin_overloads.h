#pragma once

#include <memory>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// Keeps a built-in function visible beside a program's overloads of its name, as it is in a driver that declares its
/// built-ins in a header. Clang looks for built-ins only when it finds nothing else, so one overload would hide them.
std::unique_ptr<clang::ASTConsumer> keep_overloaded_builtins_visible();

}  // namespace clsan::compiler
