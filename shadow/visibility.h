#pragma once

#include <array>
#include <atomic>

#include "shadow/object.h"

namespace clsan::shadow {

/// What the program may have done behind clsan's back, mostly through extension functions. A check asks here before it
/// takes the absence of a record as proof. Nothing that is lost is ever regained.
struct Visibility {
  /// Objects of this type can appear unseen, so an unknown or a dead handle proves nothing.
  void lose_track(ObjectType type) { unseen_objects.at(static_cast<std::size_t>(type)) = true; }
  [[nodiscard]] bool tracks_all(ObjectType type) const { return !unseen_objects.at(static_cast<std::size_t>(type)); }

  std::array<std::atomic<bool>, kObjectTypes> unseen_objects{};
  /// Commands can be enqueued unseen, so nothing is known to be the last in its queue.
  std::atomic<bool> unseen_commands{false};
  /// A kernel's arguments may not be those that clsan recorded.
  std::atomic<bool> unseen_arguments{false};
  /// The program can use its own executable, and so its program-scope variables, where no twin can step in.
  std::atomic<bool> unseen_launches{false};
  /// A command buffer may hold other commands than those that clsan recorded.
  std::atomic<bool> unseen_recordings{false};
  /// Any memory may have been written.
  std::atomic<bool> unseen_writes{false};
  /// Any SVM may have been written, through a stored pointer.
  std::atomic<bool> unseen_svm_writes{false};
  /// Some kernel has been allowed to reach any USM allocation of a kind.
  std::atomic<bool> indirect_usm_access{false};
  /// Such a kernel has run with no scan of all those allocations, so it may be behind any damage to their red zones.
  std::atomic<bool> unscanned_usm_writes{false};
  /// A command may write to the host's memory at a time of its own.
  std::atomic<bool> unseen_downloads{false};
};

inline Visibility& visibility() {
  static constinit Visibility instance;
  return instance;
}

}  // namespace clsan::shadow
