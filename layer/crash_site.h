#pragma once

#include <ucontext.h>

#include <string_view>

namespace clsan::layer {

/// Whether a crashed thread was running a kernel of a CPU driver. Made inside the signal handler.
///
/// It takes positive evidence: the driver's threads also run the program's callbacks and copy its memory.
class CrashSite {
 public:
  /// Loads what the constructor needs, which cannot be done in a handler.
  static void prepare();

  explicit CrashSite(const ucontext_t& context);

  [[nodiscard]] bool is_kernel_code() const { return is_generated_ || !kernel_.empty(); }
  [[nodiscard]] bool may_be_in(std::string_view kernel) const { return is_generated_ || kernel == kernel_; }

 private:
  std::string_view kernel_;    ///< Named by a symbol on the stack.
  bool is_generated_ = false;  ///< The code is in no library, and a driver called it.
};

}  // namespace clsan::layer
