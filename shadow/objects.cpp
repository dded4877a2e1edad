#include "shadow/objects.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <unordered_map>

namespace clsan::shadow {
namespace {

constexpr size_t kRememberedDead = 16384;  // For each type.

struct Table {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Object>> by_handle;
  std::deque<std::shared_ptr<Object>> dead;
};

struct SvmRange {
  std::uintptr_t end;
  std::shared_ptr<Memory> memory;
};

struct Tables {
  std::array<Table, kObjectTypes> of_type;
  std::map<std::uintptr_t, SvmRange> svm;  ///< By first address. Guarded by the mutex of its type.
};

Tables& tables() {
  static auto* const instance = new Tables;
  return *instance;
}

Table& table(ObjectType type) { return tables().of_type.at(static_cast<size_t>(type)); }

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
  const std::lock_guard lock{to.mutex};
  to.by_handle[object->handle] = object;
  if (object->type == ObjectType::svm) add_svm_range(std::static_pointer_cast<Memory>(object));
  if (object->owner) ++object->owner->holds;
}

std::shared_ptr<Object> look_up(ObjectType type, const void* handle) {
  Table& from = table(type);
  const std::lock_guard lock{from.mutex};
  const auto entry = from.by_handle.find(handle);
  if (entry == from.by_handle.end() || (!entry->second->alive() && !visibility().tracks_all(type))) return nullptr;
  return entry->second;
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

void quarantine(const std::shared_ptr<Object>& object) {
  Table& to = table(object->type);
  const std::lock_guard lock{to.mutex};
  to.dead.push_back(object);
  if (to.dead.size() <= kRememberedDead) return;
  forget(to, *to.dead.front());
  to.dead.pop_front();
}

std::vector<std::shared_ptr<Object>> live_objects(ObjectType type) {
  std::vector<std::shared_ptr<Object>> objects;
  Table& from = table(type);
  const std::lock_guard lock{from.mutex};
  for (const auto& [handle, object] : from.by_handle) {
    if (object->alive()) objects.push_back(object);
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
