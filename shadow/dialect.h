#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "compiler/request.h"
#include "shadow/device.h"

namespace clsan::shadow {

/// How the device's compiler reads source under these build options. The first time ever, that takes a small build in
/// `context`; the answer is then kept in the cache. Nothing if that build fails.
std::optional<compiler::Dialect> dialect_of(cl_context context, const Device& device, std::string_view options);

/// Whether it looks like a name that some driver predefines. Asking about the others would slow most first builds.
bool may_be_predefined(std::string_view name);

/// Those of `names` that the device's compiler defines, with their values. Names that were never asked about take a
/// small build. Nothing if that fails.
std::optional<std::map<std::string, std::string>> predefined_among(std::span<const std::string> names,
                                                                   cl_context context, const Device& device,
                                                                   std::string_view options);

}  // namespace clsan::shadow
