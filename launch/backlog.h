#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "checks/twins/allocation_table.h"
#include "shadow/launch.h"

namespace clsan::launch {

/// Launches whose results clsan has yet to see. Proven and excluded ones have none.
struct Outstanding {
  Outstanding& operator+=(const Outstanding& more) {
    launches += more.launches;
    twins += more.twins;
    return *this;
  }

  std::uint64_t launches = 0;
  std::uint64_t twins = 0;  ///< Those among them that ran a twin.
};

/// Launches of one kernel, any of which may have been running when the device died.
struct Suspect : shadow::LaunchRange {
  bool is_safe = false;      ///< Their accesses were checked or proven.
  bool has_changed = false;  ///< One of them had new arguments or sizes.
};

/// The launches that a queue has not got past, which no checkpoint tells apart.
struct Stall {
  std::vector<Suspect> suspects;
  std::uint64_t launches = 0;
  std::chrono::steady_clock::duration age{};  ///< Since the first was enqueued.
};

/// Launches in one queue that are not known to have finished, in their order.
class Backlog {
 public:
  using Launches = std::vector<std::shared_ptr<const shadow::Launch>>;

  struct Entry {
    std::shared_ptr<const shadow::Launch> launch;
    std::uint64_t number = 0;    ///< Of its first launch. The record may stand for earlier ones too.
    std::uint64_t position = 0;  ///< Of its last repeat.
    std::uint64_t results = 0;   ///< For how many launches it owes them.
    bool is_safe = false;
    bool has_changed = false;
    twins::TableLease table;
    std::uint64_t repeats = 0;
    std::chrono::steady_clock::time_point enqueued;  ///< Set by add().
  };

  /// A repeat of the last launch joins its entry.
  void add(Entry&& entry);
  /// Takes out those up to the position, and adds the ones that ran a twin to `twins`.
  void retire(std::uint64_t position, Launches& twins);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  [[nodiscard]] bool ends_with(const twins::TableLease& table) const {
    return !empty() && entries_.back().table == table;
  }
  [[nodiscard]] bool has_twins() const { return twins_ > 0; }
  [[nodiscard]] Outstanding outstanding() const;
  void list_twins(Launches& twins) const;
  /// Adds those after the position, each kernel's together.
  void list_suspects(std::uint64_t position, std::vector<Suspect>& suspects) const;
  /// Of those after the position, as of `time`.
  [[nodiscard]] Stall stall(std::uint64_t position, std::chrono::steady_clock::time_point time) const;

 private:
  std::vector<Entry> entries_;
  size_t twins_ = 0;
};

}  // namespace clsan::launch
