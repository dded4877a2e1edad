#pragma once

#include <memory>
#include <vector>

#include "shadow/kernel.h"

/// The one record of every object, by handle. All functions are safe from any thread.
namespace clsan::shadow {

template <typename Handle>
struct Traits {};
// clang-format off
template <> struct Traits<cl_context>       { using Record = Context; static constexpr Sort kSort = Sort::context; };
template <> struct Traits<cl_command_queue> { using Record = Queue;   static constexpr Sort kSort = Sort::queue; };
template <> struct Traits<cl_mem>           { using Record = Memory;  static constexpr Sort kSort = Sort::memory; };
template <> struct Traits<cl_sampler>       { using Record = Sampler; static constexpr Sort kSort = Sort::sampler; };
template <> struct Traits<cl_program>       { using Record = Program; static constexpr Sort kSort = Sort::program; };
template <> struct Traits<cl_kernel>        { using Record = Kernel;  static constexpr Sort kSort = Sort::kernel; };
template <> struct Traits<cl_event>         { using Record = Event;   static constexpr Sort kSort = Sort::event; };
// clang-format on

template <typename Type>
concept TrackedHandle = requires { Traits<Type>::kSort; };

/// Records the object, which from now on holds its owner.
void add(const std::shared_ptr<Object>& object);

/// The object with this handle, alive or dead. Only the latest dead ones are remembered.
std::shared_ptr<Object> recall(Sort sort, const void* handle);

/// The live object with this handle, if clsan saw it created.
template <TrackedHandle Handle>
auto find(Handle handle) {
  auto object = recall(Traits<Handle>::kSort, handle);
  if (object && !object->alive()) object.reset();
  return std::static_pointer_cast<typename Traits<Handle>::Record>(std::move(object));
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

/// The SVM allocation, alive or dead, that `pointer` points into, just past, or into the red zones of.
std::shared_ptr<Memory> recall_svm(const void* pointer);

/// The same, if it is alive.
inline std::shared_ptr<Memory> find_svm(const void* pointer) {
  auto memory = recall_svm(pointer);
  return memory && memory->alive() ? memory : nullptr;
}

/// Keeps the record of a dead object for a while.
void bury(const std::shared_ptr<Object>& object);

std::vector<std::shared_ptr<Object>> live_objects(Sort sort);
std::vector<std::shared_ptr<Object>> live_objects();

/// Objects of this sort can from now on appear unseen, so an unknown or a dead handle proves nothing.
void lose_track(Sort sort);
bool tracks_all(Sort sort);

}  // namespace clsan::shadow
