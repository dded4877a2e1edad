#pragma once

#include <optional>
#include <string>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// The lines that repeat the #pragma or _Pragma that `reader` is about to handle. Nothing if a twin can do without it.
std::optional<std::string> pragma_for_twin(const clang::Preprocessor& reader);

}  // namespace clsan::compiler
