#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "shadow/object.h"
#include "support/hash.h"

namespace clsan::shadow {

/// Finds the records of live objects without a lock. It is a hash table in which a handle may take one of a few slots,
/// and is left out if those are all taken. A handle keeps its slot until it is removed, so a thread that holds a
/// reference to the object never sees the slot change. Only one thread at a time may add or remove.
class HandleIndex {
 public:
  using Record = const std::shared_ptr<Object>;

  /// Null if the handle is not in the index.
  [[nodiscard]] Record* find(const void* handle) const {
    if (!handle) return nullptr;
    for (const Slot& slot : slots_for(handle)) {
      if (slot.handle.load(std::memory_order_acquire) == handle) return slot.record.load(std::memory_order_relaxed);
    }
    return nullptr;
  }

  /// `record` has to stay in its place until its handle is removed.
  void add(Record& record) {
    for (Slot& slot : slots_for(record->handle)) {
      if (slot.handle.load(std::memory_order_relaxed)) continue;
      slot.record.store(&record, std::memory_order_relaxed);
      return slot.handle.store(record->handle, std::memory_order_release);
    }
  }

  void remove(const void* handle) {
    for (Slot& slot : slots_for(handle)) {
      if (slot.handle.load(std::memory_order_relaxed) == handle) slot.handle.store(nullptr, std::memory_order_relaxed);
    }
  }

 private:
  static constexpr int kHashBits = 11;
  static constexpr std::size_t kChoices = 4;

  struct Slot {
    std::atomic<const void*> handle{nullptr};
    std::atomic<Record*> record{nullptr};
  };

  [[nodiscard]] std::span<Slot, kChoices> slots_for(const void* handle) const {
    const std::size_t first = mix(0, std::bit_cast<std::uintptr_t>(handle)) >> (64 - kHashBits);
    return std::span{slots_}.subspan(first).first<kChoices>();
  }

  mutable std::array<Slot, (std::size_t{1} << kHashBits) + kChoices> slots_{};
};

inline HandleIndex& index_of(ObjectType type) {
  static constinit std::array<HandleIndex, kObjectTypes> indices{};
  return indices[static_cast<std::size_t>(type)];
}

}  // namespace clsan::shadow
