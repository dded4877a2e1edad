#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "checks/twins/kernel.h"
#include "checks/twins/repeats/shape.h"
#include "shadow/snapshot.h"

namespace clsan::twins {

/// A launch of a deep twin that later launches of its shape may follow. It learns how it went from snapshots of the log
/// and of its operands' bitmaps, so nothing waits for it.
class Precedent : public std::enable_shared_from_this<Precedent> {
 public:
  enum class State : std::uint8_t { pending, clean, useless };

  explicit Precedent(const std::vector<Operand>& operands);

  /// These come before and after the launch is enqueued. Only the second can make it clean.
  void watch_start(shadow::Command& command);
  void watch_end(const shadow::Command& command, const TwinKernel& twin);
  /// Tells that watch_end() will not be called.
  void give_up();

  [[nodiscard]] State state() const { return state_.load(std::memory_order_acquire); }

  /// Whether these are its own operands, in which no byte has become unwritten since.
  [[nodiscard]] bool has_operands(const std::vector<Operand>& operands) const;

  // The next two are for a clean one.

  /// Whether each of these is at least as initialised as its own was, and it can tell what a launch would add to that.
  [[nodiscard]] bool serves(const std::vector<Operand>& operands) const;
  /// What a launch of its shape leaves written in one of them, as far as that is known and may be new to the bitmap.
  [[nodiscard]] ByteSet writes_to(const std::vector<Operand>& operands, size_t index) const;

 private:
  /// Of an operand. The sets are exact, or else absent.
  struct Bytes {
    std::uint64_t epoch = 0;
    std::optional<ByteSet> before;
    std::optional<ByteSet> after;
  };

  [[nodiscard]] bool has_nothing_to_mark(const Operand& operand, size_t index) const;
  [[nodiscard]] bool knows_what_to_mark(const Operand& operand, size_t index) const;
  void watch_bitmap(shadow::Command& command, size_t index, std::optional<ByteSet> Bytes::* when);
  void watch(shadow::Command& command, cl_mem buffer, size_t size, const shadow::SnapshotReader& reader);
  void count_arrival();

  std::vector<Operand> operands_;  ///< Only while it is pending.
  std::vector<Bytes> bytes_;
  std::atomic<int> awaited_{1};  ///< Snapshots, and the end of the enqueue.
  std::atomic<bool> has_clean_log_{false};
  std::atomic<State> state_{State::pending};
};

}  // namespace clsan::twins
