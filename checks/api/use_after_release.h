#pragma once

#include <string_view>

#include "report/finding.h"
#include "shadow/kernel.h"

namespace clsan::api {

/// `call` was given an object that the program holds no reference to.
report::Finding use_after_release(std::string_view call, const shadow::Object& object, report::Stack used_at);

/// The same for a kernel's argument, when it is set or at a launch.
report::Finding released_argument(std::string_view call, const shadow::Signature& signature, std::uint32_t index,
                                  const shadow::Object& object, report::Stack used_at);

}  // namespace clsan::api
