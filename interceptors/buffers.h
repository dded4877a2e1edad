#pragma once

#include <string_view>

namespace clsan::interceptors {

/// The program has looked up this extension function. If that cannot take padded buffers, later ones get no padding.
void keep_buffers_usable_by(std::string_view function);

}  // namespace clsan::interceptors
