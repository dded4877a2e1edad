#include "shadow/objects.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <unordered_map>
#include <utility>

#include "shadow/allocation_list.h"
#include "shadow/usage.h"

namespace clsan::shadow {
namespace {

constexpr size_t kRememberedDead = 16384;  // For each type.

/// It alone keeps a dead object's record, which so ends as soon as the driver gives the handle to another object.
struct Table {
  // Most entries are of dead objects and out of the cache, so each collision is a miss.
  Table() { by_handle.max_load_factor(0.25F); }

  struct Entry {
    std::shared_ptr<Object> object;
    std::uint64_t death = 0;  ///< Its number among the deaths, from 1.
  };

  std::mutex mutex;
  std::unordered_map<const void*, Entry> by_handle;
  std::deque<const void*> dead;  ///< The handles of the latest deaths.
  std::uint64_t deaths = 0;
};

struct SvmRange {
  std::uintptr_t end;
  std::shared_ptr<Memory> memory;
};

struct Tables {
  std::array<Table, kObjectTypes> of_type;
  std::map<std::uintptr_t, SvmRange> svm;  ///< By first address. Guarded by the mutex of its type.
  std::atomic<bool> has_had_usm{false};
};

Tables& tables() {
  static auto* const instance = new Tables;
  return *instance;
}

Table& table(ObjectType type) { return tables().of_type.at(static_cast<size_t>(type)); }

void add_svm_range(std::shared_ptr<Memory> memory) {
  auto& ranges = tables().svm;
  if (memory->usm != Usm::none) tables().has_had_usm = true;
  const Allocation* padded = memory->allocation.get();
  const std::uintptr_t begin = memory->address - (padded ? padded->zones.width : 0);
  const std::uintptr_t end = begin + (padded ? padded->zones.total() : memory->size);
  auto overlapped = ranges.lower_bound(begin);
  if (overlapped != ranges.begin() && std::prev(overlapped)->second.end > begin) --overlapped;
  ranges.erase(overlapped, ranges.lower_bound(end));
  ranges[begin] = {end, std::move(memory)};
}

void forget_svm_range(const Object& object) {
  if (object.type != ObjectType::svm) return;
  auto& ranges = tables().svm;
  const auto after = ranges.upper_bound(reinterpret_cast<std::uintptr_t>(object.handle));
  if (after != ranges.begin() && std::prev(after)->second.memory.get() == &object) ranges.erase(std::prev(after));
}

}  // namespace

cl_int invalid(ObjectType type) {
  constexpr std::array kErrors{CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER,
                               CL_INVALID_PROGRAM, CL_INVALID_KERNEL,        CL_INVALID_EVENT,      CL_INVALID_VALUE};
  return kErrors.at(static_cast<size_t>(type));
}

void add(const std::shared_ptr<Object>& object) {
  Table& to = table(object->type);
  count_creation(*object);
  if (object->type == ObjectType::svm) {
    const auto memory = std::static_pointer_cast<const Memory>(object);
    AllocationList::of(*memory->context).add(memory);
  }
  Table::Entry replaced;
  const std::lock_guard lock{to.mutex};
  Table::Entry& entry = to.by_handle[object->handle];
  index_of(object->type).remove(object->handle);
  replaced = std::exchange(entry, {object});
  index_of(object->type).add(entry.object);
  if (object->type == ObjectType::svm) add_svm_range(std::static_pointer_cast<Memory>(object));
  if (object->owner) ++object->owner->holds;
}

std::shared_ptr<Object> look_up(ObjectType type, const void* handle) {
  Table& from = table(type);
  const std::lock_guard lock{from.mutex};
  const auto entry = from.by_handle.find(handle);
  if (entry == from.by_handle.end()) return nullptr;
  const auto& object = entry->second.object;
  return object->alive() || visibility().tracks_all(type) ? object : nullptr;
}

std::shared_ptr<Memory> look_up_svm(const void* pointer) {
  Table& from = table(ObjectType::svm);
  const std::lock_guard lock{from.mutex};
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const auto after = tables().svm.upper_bound(address);
  if (after == tables().svm.begin()) return nullptr;
  const auto range = std::prev(after);
  if (address > range->second.end) return nullptr;
  const auto& memory = range->second.memory;
  // What follows the second zone belongs to someone else.
  if (address == range->second.end && address != memory->address + memory->size) return nullptr;
  return memory->alive() || visibility().tracks_all(ObjectType::svm) ? memory : nullptr;
}

std::shared_ptr<Memory> find_usm(const void* pointer) {
  auto memory = tables().has_had_usm.load(std::memory_order_relaxed) ? find_svm(pointer) : nullptr;
  return memory && memory->usm != Usm::none ? memory : nullptr;
}

void quarantine(const std::shared_ptr<Object>& object) {
  count_destruction(*object);
  Table& to = table(object->type);
  const std::lock_guard lock{to.mutex};
  const auto own = to.by_handle.find(object->handle);
  if (own == to.by_handle.end() || own->second.object != object) return;
  index_of(object->type).remove(object->handle);
  to.dead.push_back(object->handle);
  own->second.death = ++to.deaths;
  if (to.dead.size() <= kRememberedDead) return;
  const auto oldest = to.by_handle.find(to.dead.front());
  to.dead.pop_front();
  if (oldest == to.by_handle.end() || oldest->second.death != to.deaths - kRememberedDead) return;
  forget_svm_range(*oldest->second.object);
  to.by_handle.erase(oldest);
}

std::vector<std::shared_ptr<Object>> live_objects(ObjectType type) {
  std::vector<std::shared_ptr<Object>> objects;
  Table& from = table(type);
  const std::lock_guard lock{from.mutex};
  for (const auto& [handle, entry] : from.by_handle) {
    if (entry.object->alive()) objects.push_back(entry.object);
  }
  return objects;
}

std::vector<std::shared_ptr<Object>> live_objects() {
  std::vector<std::shared_ptr<Object>> objects;
  for (size_t type = 0; type < kObjectTypes; ++type) {
    std::ranges::move(live_objects(static_cast<ObjectType>(type)), std::back_inserter(objects));
  }
  return objects;
}

}  // namespace clsan::shadow
