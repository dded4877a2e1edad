#pragma once

#include <atomic>
#include <cstdint>

namespace clsan::report {

/// The number of one run of a scope that the program has begun. It is 0 outside all scopes.
using ScopeId = std::uint64_t;

/// Only the reporter changes it.
inline constinit std::atomic<ScopeId> innermost_scope{0};

inline ScopeId current_scope() { return innermost_scope.load(std::memory_order_relaxed); }

/// For work that is done once, and again whenever the scope has changed.
class OncePerScope {
 public:
  [[nodiscard]] bool is_done() const { return done_in_.load(std::memory_order_relaxed) == current_scope(); }

  /// Makes it done, and tells whether it was not.
  bool claim() {
    const ScopeId scope = current_scope();
    return !is_done() && done_in_.exchange(scope, std::memory_order_relaxed) != scope;
  }

 private:
  std::atomic<ScopeId> done_in_{~ScopeId{0}};
};

}  // namespace clsan::report
