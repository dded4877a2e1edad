#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <set>

namespace clsan::report {

/// Whether the process has failed, which it has while any failure is not dismissed. It keeps the clsan command
/// informed. Only has_failed() is thread-safe.
class Verdict {
 public:
  /// A failure can be dismissed if it has a number in the Journal.
  void fail(std::optional<std::size_t> report);
  void dismiss(std::size_t report);
  void after_fork();

  static bool has_failed() { return has_failed_; }

 private:
  static inline constinit std::atomic<bool> has_failed_{false};
  std::set<std::size_t> open_;
  bool is_final_ = false;
};

}  // namespace clsan::report
