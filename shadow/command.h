#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "driver/placement.h"
#include "shadow/call.h"
#include "shadow/launch.h"
#include "shadow/region.h"

/// An enqueue as a value. A hook describes it once, and every Check reads the same description.
namespace clsan::shadow {

enum class CommandType : std::uint8_t {
  transfer,  ///< A read, a write or a copy.
  fill,
  map,
  unmap,
  launch,
  host_function,  ///< It runs a function of the program, as a native kernel does.
  fence,
  other,
};

/// What a command does to one region.
struct Effect {
  enum class Access : std::uint8_t { read, write, unknown };

  Region region;
  Access access = Access::unknown;
};

inline Effect reads(Region region) { return {std::move(region), Effect::Access::read}; }
inline Effect writes(Region region) { return {std::move(region), Effect::Access::write}; }
/// The host writes to a region at some time between its map and its unmap, so the map counts as the write.
inline Effect maps(Region region, cl_map_flags flags) {
  if (flags == 0) return {std::move(region)};
  return flags == CL_MAP_READ ? reads(std::move(region)) : writes(std::move(region));
}

/// What a command does to its queue beyond its wait list. In an in-order queue every command does both.
struct Fence {
  bool follows_earlier = false;
  bool holds_later = false;
};

/// The events that a command waits for: the program's, and any that clsan has added.
class WaitList {
 public:
  WaitList() = default;
  WaitList(cl_uint count, const cl_event* list) : count_(count), list_(list) {}

  [[nodiscard]] std::span<const cl_event> given() const { return {list_, list_ ? count_ : 0}; }
  void add(Owned<cl_event> event) {
    if (all_.empty()) all_.assign(given().begin(), given().end());
    all_.push_back(added_.emplace_back(std::move(event)).get());
  }

  /// What to pass to the driver. A list that the driver should refuse stays as it is.
  [[nodiscard]] cl_uint count() const { return is_lengthened() ? static_cast<cl_uint>(all_.size()) : count_; }
  [[nodiscard]] const cl_event* list() const { return is_lengthened() ? all_.data() : list_; }

 private:
  [[nodiscard]] bool is_lengthened() const { return !all_.empty() && (count_ > 0) == (list_ != nullptr); }

  cl_uint count_ = 0;
  const cl_event* list_ = nullptr;
  std::vector<cl_event> all_;
  std::vector<Owned<cl_event>> added_;
};

/// The two ends of a mapping.
struct MapDetails {
  void* pointer = nullptr;           ///< What the map gave, once the driver has returned, or what the unmap takes.
  std::shared_ptr<Memory> memory;    ///< Of an unmap, which has no effects.
  const Mapping* mapping = nullptr;  ///< Of an unmap, if it ends a mapping of a padded buffer.
};

/// What checks need of a launch and of its plan.
struct LaunchDetails {
  const Kernel& kernel;
  const Geometry& geometry;
  std::uint64_t number = 0;
  bool is_excluded = false;
  bool is_warm_up = false;
  bool has_changed = false;  ///< Its arguments or sizes are not those of the kernel's last launch.
  bool compares_with_source = false;
  bool has_exact_bounds = false;  ///< A twin checks its accesses, or they are proven.
  bool is_safe = false;           ///< It writes nothing outside its arguments.
  bool records_writes = false;    ///< A deep twin or its precedent records all that it writes.
  bool is_stopgap = false;        ///< It runs a deep twin only because a cheaper way is not ready yet.
};

/// Room for what checks carry from before() to after(). It is on the stack, so that a command allocates nothing.
class CommandScratch {
 public:
  CommandScratch() {}  // With `= default`, each command would zero all the room.
  CommandScratch(const CommandScratch&) = delete;
  ~CommandScratch() {
    for (const Slot& slot : std::span{slots_}.first(used_)) slot.destroy(slot.value);
  }

  /// The one value of this type, which the first call makes.
  template <typename Own>
  Own& get() {
    for (const Slot& slot : std::span{slots_}.first(used_)) {
      if (slot.type == &type_tag<Own>) return *static_cast<Own*>(slot.value);
    }
    void* place = room_.data() + (room_.size() - left_);
    if (used_ == slots_.size() || !std::align(alignof(Own), sizeof(Own), place, left_)) throw std::bad_alloc{};
    Own* made = new (place) Own{};
    left_ -= sizeof(Own);
    slots_[used_++] = {&type_tag<Own>, made, [](void* own) { std::destroy_at(static_cast<Own*>(own)); }};
    return *made;
  }

 private:
  static constexpr size_t kRoom = 448;

  struct Slot {
    const void* type;
    void* value;
    void (*destroy)(void*);
  };

  size_t used_ = 0;
  size_t left_ = kRoom;
  std::array<Slot, 4> slots_;
  std::array<std::byte, kRoom> room_;
};

struct Command {
  /// Where the driver is to put it.
  [[nodiscard]] Placement placement() const { return {queue_handle, waits.count(), waits.list(), event}; }
  /// What a transfer or a fill reads and writes. Null if there is no such side.
  [[nodiscard]] const Region* source() const { return first(Effect::Access::read); }
  [[nodiscard]] const Region* target() const { return first(Effect::Access::write); }
  [[nodiscard]] const Region* first(Effect::Access access) const {
    const auto found = std::ranges::find(effects, access, &Effect::access);
    return found == effects.end() ? nullptr : &found->region;
  }

  // The hook's description.
  CommandType type = CommandType::other;
  std::span<const Effect> effects;
  bool blocking = false;
  Fence fence;
  size_t pattern_size = 0;  ///< Of a fill.
  MapDetails map;
  cl_command_type stands_for = 0;  ///< The program's command, where the driver is given another in its place.

  // The rest is filled in on the way.
  std::string_view call = Call::name();
  cl_command_queue queue_handle = nullptr;
  std::shared_ptr<Queue> queue;  ///< Null if clsan does not know it.
  WaitList waits;                ///< A check may add to it in before().
  cl_event* event = nullptr;
  std::optional<LaunchDetails> launch;  ///< Nothing for a launch whose kernel or queue clsan does not know.
  Owned<cl_event> timed_by;             ///< See Event::timed_by.
  std::shared_ptr<Event> event_record;  ///< For after(), if the program asked for an event and got it.
  bool was_refused = false;             ///< By a check, so that the driver never saw it.
  mutable CommandScratch scratch;
};

}  // namespace clsan::shadow
