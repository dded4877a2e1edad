#pragma once

#include <atomic>

#include "shadow/signature.h"

namespace clsan::twins {

/// What the twins of a kernel function have found so far, which decides whether it may run cheaper ones.
struct Standing : shadow::State {
  static Standing& of(const shadow::Signature& signature) { return signature.state<Standing>(); }

  /// The kernel then stays with a full twin, in which no fault hides a later one.
  std::atomic<bool> has_faulted{false};
  /// It has had races that a twin no longer records once it trusts warps. They alone are no reason for a full twin.
  std::atomic<bool> relies_on_warps{false};
  /// A lean deep twin might not count them all.
  std::atomic<bool> has_many_barriers{false};
  /// The results of a deep launch have come in, so the others say something.
  std::atomic<bool> is_judged{false};
};

}  // namespace clsan::twins
