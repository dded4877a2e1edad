#pragma once

#include <stdexcept>

namespace clsan::compiler {

/// The source has something that cannot be rewritten.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace clsan::compiler
