#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <type_traits>
#include <utility>

/// The order in which a thread may take the locks that are held while others are taken. docs/internals/threads.md gives
/// the reasons. With CLSAN_CHECK_LOCK_ORDER, which the sanitizer presets define, a thread that breaks it aborts.
namespace clsan {

enum class LockRank : std::uint8_t { kernel, twin_builds, shadow_pool, queue_tracker, object };

/// Lets this thread start from the lowest rank, as it must when a driver calls the program from inside a call of
/// clsan's and the program calls OpenCL again.
class CheckedLockScope {
 public:
  CheckedLockScope() : outer_(std::exchange(held, {})) {}
  CheckedLockScope(const CheckedLockScope&) = delete;
  ~CheckedLockScope() { held = outer_; }

  using Counts = std::array<int, static_cast<std::size_t>(LockRank::object) + 1>;
  static inline constinit thread_local Counts held{};

 private:
  Counts outer_;
};

/// Trying a lock cannot deadlock, so only lock() is checked.
template <LockRank Rank, typename Mutex>
class CheckedMutex {
 public:
  void lock() {
    const auto& held = CheckedLockScope::held;
    if (std::any_of(held.begin() + kRank + 1, held.end(), [](int count) { return count > 0; })) {
      std::ignore = std::fprintf(stderr, "clsan: a lock of rank %zu was taken after one of a higher rank\n", kRank);
      std::abort();
    }
    mutex_.lock();
    counted(true);
  }
  bool try_lock() { return counted(mutex_.try_lock()); }
  bool try_lock_for(auto duration) { return counted(mutex_.try_lock_for(duration)); }
  void unlock() {
    --CheckedLockScope::held[kRank];
    mutex_.unlock();
  }

 private:
  static constexpr auto kRank = static_cast<std::size_t>(Rank);

  static bool counted(bool is_locked) {
    if (is_locked) ++CheckedLockScope::held[kRank];
    return is_locked;
  }

  Mutex mutex_;
};

#ifdef CLSAN_CHECK_LOCK_ORDER
template <LockRank Rank, typename Mutex = std::mutex>
using RankedMutex = CheckedMutex<Rank, Mutex>;
using LockScope = CheckedLockScope;
#else
template <LockRank Rank, typename Mutex = std::mutex>
using RankedMutex = Mutex;
struct LockScope {};
#endif

/// For the state of one object. No lock of another rank may be waited for while it is held.
using ObjectMutex = RankedMutex<LockRank::object>;

}  // namespace clsan
