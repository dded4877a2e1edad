#include "shadow/objects.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <unordered_map>

namespace clsan::shadow {
namespace {

constexpr size_t kRememberedDead = 16384;  // For each sort.

struct Table {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Object>> by_handle;
  std::deque<std::shared_ptr<Object>> dead;
  std::atomic<bool> complete{true};
};

struct SvmRange {
  std::uintptr_t end;
  std::shared_ptr<Memory> memory;
};

struct Tables {
  std::array<Table, kSorts> of_sort;
  std::map<std::uintptr_t, SvmRange> svm;  ///< By first address. Guarded by the mutex of its sort.
};

Tables& tables() {
  static auto* const instance = new Tables;
  return *instance;
}

Table& table(Sort sort) { return tables().of_sort.at(static_cast<size_t>(sort)); }

void add_svm_range(std::shared_ptr<Memory> memory) {
  auto& ranges = tables().svm;
  const Allocation* padded = memory->allocation.get();
  const std::uintptr_t begin = memory->address - (padded ? padded->zones.width : 0);
  const std::uintptr_t end = begin + (padded ? padded->zones.total() : memory->size);
  auto overlapped = ranges.lower_bound(begin);
  if (overlapped != ranges.begin() && std::prev(overlapped)->second.end > begin) --overlapped;
  ranges.erase(overlapped, ranges.lower_bound(end));
  ranges[begin] = {end, std::move(memory)};
}

void forget(Table& from, const Object& object) {
  const auto entry = from.by_handle.find(object.handle);
  if (entry != from.by_handle.end() && entry->second.get() == &object) from.by_handle.erase(entry);
  if (object.sort != Sort::svm) return;
  auto& ranges = tables().svm;
  const auto after = ranges.upper_bound(reinterpret_cast<std::uintptr_t>(object.handle));
  if (after != ranges.begin() && std::prev(after)->second.memory.get() == &object) ranges.erase(std::prev(after));
}

}  // namespace

void add(const std::shared_ptr<Object>& object) {
  Table& to = table(object->sort);
  const std::lock_guard lock{to.mutex};
  to.by_handle[object->handle] = object;
  if (object->sort == Sort::svm) add_svm_range(std::static_pointer_cast<Memory>(object));
  if (object->owner) ++object->owner->holds;
}

std::shared_ptr<Object> recall(Sort sort, const void* handle) {
  Table& from = table(sort);
  const std::lock_guard lock{from.mutex};
  const auto entry = from.by_handle.find(handle);
  if (entry == from.by_handle.end() || (!entry->second->alive() && !from.complete)) return nullptr;
  return entry->second;
}

std::shared_ptr<Memory> recall_svm(const void* pointer) {
  Table& from = table(Sort::svm);
  const std::lock_guard lock{from.mutex};
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const auto after = tables().svm.upper_bound(address);
  if (after == tables().svm.begin()) return nullptr;
  const auto range = std::prev(after);
  if (address > range->second.end) return nullptr;
  const auto& memory = range->second.memory;
  // What follows the second zone belongs to someone else.
  if (address == range->second.end && address != memory->address + memory->size) return nullptr;
  return memory->alive() || from.complete ? memory : nullptr;
}

void bury(const std::shared_ptr<Object>& object) {
  Table& to = table(object->sort);
  const std::lock_guard lock{to.mutex};
  to.dead.push_back(object);
  if (to.dead.size() <= kRememberedDead) return;
  forget(to, *to.dead.front());
  to.dead.pop_front();
}

std::vector<std::shared_ptr<Object>> live_objects(Sort sort) {
  std::vector<std::shared_ptr<Object>> objects;
  Table& from = table(sort);
  const std::lock_guard lock{from.mutex};
  for (const auto& [handle, object] : from.by_handle) {
    if (object->alive()) objects.push_back(object);
  }
  return objects;
}

std::vector<std::shared_ptr<Object>> live_objects() {
  std::vector<std::shared_ptr<Object>> objects;
  for (size_t sort = 0; sort < kSorts; ++sort) {
    std::ranges::move(live_objects(static_cast<Sort>(sort)), std::back_inserter(objects));
  }
  return objects;
}

void lose_track(Sort sort) { table(sort).complete = false; }

bool tracks_all(Sort sort) { return table(sort).complete; }

}  // namespace clsan::shadow
