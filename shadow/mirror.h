#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "driver/placement.h"
#include "shadow/region.h"

namespace clsan::shadow {

/// Keeps the copy that a partial map gives in step with its buffer, in a context on the host.
///
/// A CPU driver's map is the buffer itself, so a program gets away with this, although it is undefined:
///
///   p = map(buffer);  p[0] = 1;  launch(increment, buffer);  clFinish(queue);  assert(p[0] == 2);
///
/// Once a command may use the region, a mirror remembers what both sides last held. Before each such command and after
/// each wait, a byte that has changed on one side goes to the other. A correct program's commands leave the region
/// alone, so its copy is never written to.
class Mirror : public std::enable_shared_from_this<Mirror> {
 public:
  Mirror(const Memory& memory, const Mapping& mapping);

  /// Enqueues the command that fills the copy, and starts to follow the region.
  cl_int map(const Placement& in, bool blocking);
  /// Enqueues the command that brings the host's writes to the buffer, and stops following the region.
  cl_int unmap(const Placement& in);

  static bool any_is_open();
  /// A command that may use these bytes of the memory's whole is about to be enqueued.
  static void before_use(const Memory& memory, const Span& bytes) noexcept;
  /// The host is about to learn that some command is over, or to let one begin.
  static void update_all(const Context& context) noexcept;

  [[nodiscard]] bool is_in(const Context& context) const { return &context == context_; }

 private:
  void fill();
  void share();
  void update();
  void write_back();
  void merge();
  cl_int enqueue(const Placement& in, void (Mirror::*step)());

  const Context* const context_;
  const std::shared_ptr<Allocation> allocation_;
  const std::shared_ptr<std::byte> copy_;
  const size_t begin_;  ///< In the whole buffer.
  const size_t size_;
  std::byte* const region_;

  std::mutex mutex_;
  bool is_filled_ = false;
  bool is_shared_ = false;         ///< A command may use the region.
  std::vector<std::byte> agreed_;  ///< Empty until it is both filled and shared.
};

}  // namespace clsan::shadow
