#pragma once

#include <cstdint>
#include <string>

#include "shadow/launch.h"

namespace clsan::shadow {

/// Bytes outside some memory that a kernel used, in the terms of its own pointer.
struct Overrun {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t size = 0;
  std::int64_t element = 0;  ///< Its size; 0 when unknown.
  std::string type;
  bool may_go_on = false;    ///< Nothing could be seen beyond these bytes.
  bool is_declared = false;  ///< The source fixes its size, and not the host.
};

/// The likely cause, where the numbers show one, and else the arithmetic.
std::string overrun_hint(const Overrun& overrun, const Geometry& geometry);

std::int64_t floor_div(std::int64_t value, std::int64_t divisor);

}  // namespace clsan::shadow
