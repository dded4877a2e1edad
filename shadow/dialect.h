#pragma once

#include <optional>
#include <string_view>

#include "compiler/request.h"
#include "shadow/device.h"

namespace clsan::shadow {

/// How the device's compiler reads source under these build options. The first time ever, that takes a small build in
/// `context`; the answer is then kept in the cache. Nothing if that build fails.
std::optional<compiler::Dialect> dialect_of(cl_context context, const Device& device, std::string_view options);

}  // namespace clsan::shadow
