#pragma once

#include <string_view>

namespace clsan::interceptors {

/// A wrapper that records what this extension function sets a kernel's argument to. Null if clsan has none for it.
void* follow_arguments(std::string_view function, void* address);

}  // namespace clsan::interceptors
