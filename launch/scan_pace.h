#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace clsan::launch {

/// Says when a wait or a release in one queue is worth a scan. A program that does either all the time would otherwise
/// pay for one as often, though damage stays until it is found.
class ScanPace {
 public:
  /// `position` is that of the queue's last command.
  bool allows_wait(std::uint64_t position) {
    return waits_++ < kFirstWaits || position - scanned_at_ >= kMostCommands ||
           Clock::now() - scanned_ >= kLongestPause;
  }

  /// Whether the program's waits bring scans, and their results, at least as often as spot checks would.
  [[nodiscard]] bool is_kept_by_waits(std::uint64_t position, std::uint64_t reached) const {
    return position - reached <= kMostAhead && position - scanned_at_ <= kMostCommands + kMostAhead;
  }

  /// Counts a released buffer that is kept for the next scan, and tells whether enough of them are.
  bool allows_release(std::size_t bytes, std::size_t largest_allocation) {
    kept_bytes_ += bytes;
    return ++kept_buffers_ >= kMostKept || kept_bytes_ >= kMostKeptBytes || kept_bytes_ >= largest_allocation / 8;
  }

  void count_scan(std::uint64_t position) {
    scanned_at_ = position;
    scanned_ = Clock::now();
    kept_buffers_ = kept_bytes_ = 0;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::uint64_t kFirstWaits = 32;
  static constexpr std::uint64_t kMostCommands = 512;
  static constexpr std::uint64_t kMostAhead = 64;
  static constexpr std::chrono::milliseconds kLongestPause{100};
  static constexpr std::size_t kMostKept = 12;  // With a few live ones, they fill one command.
  static constexpr std::size_t kMostKeptBytes = std::size_t{128} << 20;

  std::uint64_t waits_ = 0;
  std::uint64_t scanned_at_ = 0;
  Clock::time_point scanned_;
  std::size_t kept_buffers_ = 0;
  std::size_t kept_bytes_ = 0;
};

}  // namespace clsan::launch
