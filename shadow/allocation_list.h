#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "shadow/memory.h"

namespace clsan::shadow {

/// The SVM and USM allocations of one context by address, with those that were freed lately.
///
/// A freed one is in *quarantine*: clsan keeps its memory, so that the driver cannot hand the same addresses out again,
/// and a pointer to them is sure to be stale. For the same reason, memory that has left the list goes back to the
/// driver only when the launches that were told of it have finished.
class AllocationList : public State {
 public:
  struct Entry {
    [[nodiscard]] std::uintptr_t from() const { return memory->address - (padded ? padded->zones.width : 0); }
    [[nodiscard]] std::uintptr_t to() const { return from() + (padded ? padded->zones.total() : memory->size); }

    std::shared_ptr<const Memory> memory;
    std::shared_ptr<const Allocation> padded;  ///< Null without red zones.
    bool is_freed = false;
    std::optional<std::uint32_t> number;  ///< It is given when a table first has the entry, as is the next.
    size_t usable_size = 0;
  };
  using Entries = std::map<std::uintptr_t, Entry>;

  /// One state of the list. While anyone has it, the addresses that were then listed are not handed out again.
  using Version = std::shared_ptr<const std::uint64_t>;

  static AllocationList& of(const Context& context) { return context.state<AllocationList>(); }

  void add(std::shared_ptr<const Memory> memory);
  /// Tells that the program has freed it.
  void free(const Memory& memory);
  /// Tells that a pool has marked it.
  void note_marks(const Memory& memory);
  /// Tells whether that gave any memory back to the driver.
  bool end_quarantine();
  void retire() override;

  /// Calls `read` under the lock.
  Version read(const std::function<void(Entries&, std::uint64_t version)>& read);

 private:
  /// What a change lets go of. It must outlive the lock, as freeing memory may run the program's callbacks.
  using Dropped = std::vector<std::shared_ptr<const Allocation>>;

  struct Unlisted {
    std::shared_ptr<const Allocation> padded;
    std::uint64_t last_version = 0;  ///< That may have listed it.
  };

  void unlist(Entries::iterator entry);
  void shrink_quarantine(size_t count, size_t bytes);
  void note_change(Dropped& dropped);
  void drop_unused(Dropped& dropped);

  std::mutex mutex_;
  Entries entries_;
  std::deque<std::uintptr_t> quarantine_;  ///< The oldest first, as for the next two.
  std::deque<Unlisted> unlisted_;
  std::deque<std::weak_ptr<const std::uint64_t>> versions_;
  size_t quarantined_bytes_ = 0;
  std::uint64_t last_version_ = 0;
  Version current_;  ///< Null if the list has changed since it was last read.
};

/// Ends the quarantine in every context. Tells whether that gave any memory back to the driver.
bool end_quarantines() noexcept;

}  // namespace clsan::shadow
