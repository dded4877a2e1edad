#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "driver/callback.h"
#include "report/attempt.h"
#include "support/lock_order.h"

namespace clsan::shadow {

/// The API call that this thread is in.
class Call {
 public:
  /// `called` is a literal.
  explicit Call(std::string_view called) : outer_(std::exchange(current, called)) {}
  Call(const Call&) = delete;
  ~Call() { current = outer_; }

  static std::string_view name() { return current; }
  /// The same as a literal, which may be kept.
  static const char* literal() { return current.data(); }

 private:
  static inline constinit thread_local std::string_view current = "";
  std::string_view outer_;
  [[no_unique_address]] LockScope locks_;
};

/// Submits a finding about the current call with the caller's stack, and tells whether there was one.
inline bool report_here(std::optional<report::Finding> finding) {
  if (!finding) return false;
  report::attempt([&] {
    finding->stacks.insert(finding->stacks.begin(), {"called at", report::Stack::capture()});
    report::submit(*finding);
  });
  return true;
}

}  // namespace clsan::shadow
