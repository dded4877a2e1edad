#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "report/symbols/stack.h"
#include "shadow/state.h"
#include "support/lock_order.h"

namespace clsan::shadow {

enum class ObjectType : std::uint8_t { context, queue, memory, sampler, program, kernel, event, svm };
inline constexpr std::size_t kObjectTypes = 8;

/// The record of one OpenCL object. It outlives the object, so that a stale handle can be explained.
struct Object : Stateful<8> {
  explicit Object(ObjectType of) : type(of) {}
  virtual ~Object() = default;

  /// Whether the handle may be used. After its last release it still may while something depends on it: a kernel's
  /// program, for one, can be asked for and retained again.
  [[nodiscard]] bool alive() const { return holds.load(std::memory_order_relaxed) > 0; }

  void add_reference() {
    if (references++ == 0) ++holds;
  }

  /// Lets go of all that a report on the dead object does not need.
  virtual void retire() { retire_states(); }

  const ObjectType type;
  void* handle = nullptr;
  report::Stack created_at;
  std::uint64_t launches_before = 0;  ///< In the process, at its creation.
  std::atomic<report::Stack> released_at;
  std::atomic<std::int64_t> references{1};  ///< The program's own.
  std::atomic<std::int64_t> holds{1};       ///< One for each dependent, and one while there are references.
  std::shared_ptr<Object> owner;            ///< What this object depends on.
};

}  // namespace clsan::shadow
