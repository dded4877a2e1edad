#pragma once

#include <ucontext.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clsan::layer {

/// Whether a crashed thread was running a kernel of a CPU driver. Made inside the signal handler.
///
/// It takes positive evidence: the driver's threads also run the program's callbacks and copy its memory.
class CrashSite {
 public:
  /// Code that is in no library, and that a driver called.
  struct Generated {
    std::uintptr_t code;
    std::uintptr_t caller;
  };

  /// Loads what the constructor needs, which cannot be done in a handler.
  static void prepare();

  explicit CrashSite(const ucontext_t& context);

  [[nodiscard]] bool is_kernel_code() const { return generated_ || !kernel_.empty(); }
  /// The kernel's symbol, or nothing if it may be any. This allocates, and needs a whole stack.
  [[nodiscard]] std::optional<std::string> kernel() const;

 private:
  std::optional<Generated> generated_;
  std::string_view kernel_;  ///< Named by a symbol on the stack.
};

}  // namespace clsan::layer
