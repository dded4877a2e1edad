#pragma once

#include <memory>
#include <vector>

#include "shadow/handle_index.h"
#include "shadow/kernel.h"
#include "shadow/visibility.h"

/// The one record of every object, by handle. All functions are safe from any thread.
namespace clsan::shadow {

template <typename Handle>
struct HandleTraits {};
// clang-format off
template <> struct HandleTraits<cl_context>       { using Record = Context; static constexpr ObjectType kType = ObjectType::context; };
template <> struct HandleTraits<cl_command_queue> { using Record = Queue;   static constexpr ObjectType kType = ObjectType::queue; };
template <> struct HandleTraits<cl_mem>           { using Record = Memory;  static constexpr ObjectType kType = ObjectType::memory; };
template <> struct HandleTraits<cl_sampler>       { using Record = Sampler; static constexpr ObjectType kType = ObjectType::sampler; };
template <> struct HandleTraits<cl_program>       { using Record = Program; static constexpr ObjectType kType = ObjectType::program; };
template <> struct HandleTraits<cl_kernel>        { using Record = Kernel;  static constexpr ObjectType kType = ObjectType::kernel; };
template <> struct HandleTraits<cl_event>         { using Record = Event;   static constexpr ObjectType kType = ObjectType::event; };
// clang-format on

template <typename Type>
concept TrackedHandle = requires { HandleTraits<Type>::kType; };

/// The API's error for a bad handle of this type.
cl_int invalid(ObjectType type);

/// Records the object, which from now on holds its owner.
void add(const std::shared_ptr<Object>& object);

/// The object with this handle, alive or dead. Only the latest dead ones are remembered.
std::shared_ptr<Object> look_up(ObjectType type, const void* handle);

/// The live object with this handle, if clsan saw it created.
template <TrackedHandle Handle>
auto find(Handle handle) {
  using Record = typename HandleTraits<Handle>::Record;
  constexpr ObjectType kType = HandleTraits<Handle>::kType;
  // Other handles are also looked up on the chance that they are still valid, which only the table's lock makes safe.
  if constexpr (kType == ObjectType::queue || kType == ObjectType::kernel) {
    const auto* record = index_of(kType).find(handle);
    if (record && (*record)->alive()) return std::static_pointer_cast<Record>(*record);
  }
  auto object = look_up(kType, handle);
  if (object && !object->alive()) object.reset();
  return std::static_pointer_cast<Record>(std::move(object));
}

/// As find(), but it takes no lock and no share of the record, and may miss one. It is for a handle that the program
/// has passed to the current call, and so holds a reference to, before a callback can have given that up.
inline Object* borrow(ObjectType type, const void* handle) {
  const auto* record = index_of(type).find(handle);
  return record && (*record)->alive() ? record->get() : nullptr;
}

template <TrackedHandle Handle>
auto* borrow(Handle handle) {
  return static_cast<typename HandleTraits<Handle>::Record*>(borrow(HandleTraits<Handle>::kType, handle));
}

/// A buffer and an offset in it, in the form that a rectangular or an image copy needs.
struct Rebased {
  cl_mem buffer;
  size_t offset;
};

inline Rebased rebase(cl_mem handle, size_t offset) {
  const auto memory = find(handle);
  if (!memory || !memory->needs_rebasing()) return {handle, offset};
  return {memory->allocation->parent(), memory->allocation->zones.width + memory->origin + offset};
}

/// The same for a rectangle, whose origin it moves.
inline cl_mem rebase_origin(cl_mem handle, std::array<size_t, 3>& origin) {
  const Rebased rebased = rebase(handle, origin[0]);
  origin[0] = rebased.offset;
  return rebased.buffer;
}

/// The SVM allocation, alive or dead, that `pointer` points into, just past, or into the red zones of.
std::shared_ptr<Memory> look_up_svm(const void* pointer);

/// The same, if it is alive.
inline std::shared_ptr<Memory> find_svm(const void* pointer) {
  auto memory = look_up_svm(pointer);
  return memory && memory->alive() ? memory : nullptr;
}

/// The same, if it is USM. It takes no lock in a program that has none.
std::shared_ptr<Memory> find_usm(const void* pointer);

/// Keeps the record of a dead object for a while.
void quarantine(const std::shared_ptr<Object>& object);

std::vector<std::shared_ptr<Object>> live_objects(ObjectType type);
std::vector<std::shared_ptr<Object>> live_objects();

}  // namespace clsan::shadow
