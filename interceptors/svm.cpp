// Shared virtual memory. Its red zones are a matter of pointer offset.

#include <bit>

#include "driver/placement.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "interceptors/maps.h"
#include "interceptors/pointers.h"
#include "launch/callbacks.h"
#include "launch/trackers.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

using shadow::Memory;

void* allocate(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const auto context = shadow::find(handle);
  const auto plain = [&] {
    return shadow::with_room([&] { return driver().clSVMAlloc(handle, flags, size, alignment); });
  };
  if (!context) shadow::visibility().lose_track(shadow::ObjectType::svm);
  if (!context || size == 0 || std::popcount(flags & shadow::kKernelAccessFlags) > 1 || std::popcount(alignment) > 1) {
    return plain();
  }
  return allocate_pointer(
      {context, size, flags}, [&] { return shadow::Allocation::svm(*context, flags, size, alignment); }, plain);
}

void free_now(cl_context context, void* pointer) {
  free_pointer({shadow::Call::name(), false, context, pointer}, [&] {
    driver().clSVMFree(context, pointer);
    return CL_SUCCESS;
  });
}

using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

/// The program's own callback for clEnqueueSVMFree.
struct FreeRequest {
  static void CL_CALLBACK relay(cl_command_queue queue, cl_uint count, void** pointers, void* own) {
    const std::unique_ptr<FreeRequest> request{static_cast<FreeRequest*>(own)};
    const CallbackScope scope;
    request->callback(queue, count, pointers, request->data);
  }

  FreeCallback callback;
  void* data;
};

cl_int enqueue_free(cl_command_queue handle, cl_uint pointer_count, void** pointers, FreeCallback callback, void* data,
                    cl_uint count, const cl_event* list, cl_event* event) {
  const auto queue = shadow::find(handle);
  for (void* pointer : std::span{pointers, pointers ? pointer_count : 0}) {
    if (const cl_int status = refuse_if_released(shadow::ObjectType::svm, pointer)) return status;
    const auto memory = shadow::find_svm(pointer);
    if (!memory || !memory->allocation) continue;
    launch::scan_where_written(*memory->allocation);
  }
  std::unique_ptr<FreeRequest> request;
  if (callback) {
    if (queue) launch::prepare_for_callbacks(*queue->context);
    request = std::make_unique<FreeRequest>(FreeRequest{callback, data});
    data = request.get();
    callback = FreeRequest::relay;
  } else if (queue) {
    data = queue->context->handle;
    callback = [](cl_command_queue, cl_uint freed_count, void** freed, void* context) {
      const shadow::Call call{"clEnqueueSVMFree"};
      const CallbackScope scope;
      for (void* pointer : std::span{freed, freed_count}) {
        report::attempt([&] { free_now(static_cast<cl_context>(context), pointer); });
      }
    };
  }
  const cl_int status = enqueue(
      {handle, count, list, event}, {.type = request ? CommandType::host_function : CommandType::other},
      [&](const Placement& at) {
        return driver().clEnqueueSVMFree(handle, pointer_count, pointers, callback, data, at.count, at.list, event);
      });
  if (status == CL_SUCCESS) std::ignore = request.release();
  return status;
}

cl_int copy_svm(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size, cl_uint count,
                const cl_event* list, cl_event* event) {
  const std::array effects{reads(Region::at(from, size)), writes(Region::at(to, size))};
  return enqueue({queue, count, list, event}, transfer(effects, blocking), [&](const Placement& at) {
    return driver().clEnqueueSVMMemcpy(queue, blocking, to, from, size, at.count, at.list, event);
  });
}

cl_int fill_svm(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size, cl_uint count,
                const cl_event* list, cl_event* event) {
  const std::array effects{writes(Region::at(to, size))};
  return enqueue({queue, count, list, event}, filling(effects, pattern_size), [&](const Placement& at) {
    return driver().clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, at.count, at.list, event);
  });
}

/// NVIDIA copies back only what was mapped, so the red zones are mapped too when the host may overflow into them.
cl_int map_in_driver(Memory* memory, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                     const Placement& in) {
  if (!memory || !memory->allocation || pointer != memory->handle || size != memory->size || flags == CL_MAP_READ) {
    return driver().clEnqueueSVMMap(in.queue, blocking, flags, pointer, size, in.count, in.list, in.event);
  }
  const shadow::Allocation& padded = *memory->allocation;
  const cl_int status = driver().clEnqueueSVMMap(in.queue, blocking, CL_MAP_READ | CL_MAP_WRITE, padded.block(),
                                                 padded.zones.total(), in.count, in.list, in.event);
  const std::lock_guard lock{memory->mutex};
  if (status == CL_SUCCESS) memory->mappings.push_back({.kind = shadow::Mapping::Kind::with_zones});
  return status;
}

cl_int map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size, cl_uint count,
               const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_released(shadow::ObjectType::svm, pointer)) return status;
  const shadow::Effect effect = maps(Region::at(pointer, size), flags);
  Memory* memory = effect.region.memory.get();
  Command command = mapping_of(effect, blocking);
  command.map.pointer = pointer;
  const cl_int status = enqueue({queue, count, list, event}, command, [&](const Placement& at) {
    if (count > 0 || event) return map_in_driver(memory, blocking, flags, pointer, size, at);
    // PoCL 6.0 pairs a map and an unmap only if both, or neither, have an event or a wait list, so what clsan added is
    // left out. Only a wait for the whole queue then tells that a non-blocking map is over, and that covers it too.
    if (blocking && at.count > 0) driver().clWaitForEvents(at.count, at.list);
    return map_in_driver(memory, blocking, flags, pointer, size, {queue, count, list, event});
  });
  if (status == CL_SUCCESS && memory) ++memory->open_maps;
  return status;
}

/// The pointer that the driver was given for the program's mapping.
void* take_mapping(void* pointer) {
  const auto memory = shadow::find_svm(pointer);
  if (!memory || pointer != memory->handle) return pointer;
  const std::lock_guard lock{memory->mutex};
  if (memory->mappings.empty()) return pointer;
  memory->mappings.pop_back();
  return memory->allocation->block();
}

cl_int unmap_svm(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_released(shadow::ObjectType::svm, pointer)) return status;
  Command command{.type = CommandType::unmap, .map = {pointer, shadow::find_svm(pointer)}};
  const cl_int status = enqueue({queue, count, list, event}, command, [&](const Placement& at) {
    return driver().clEnqueueSVMUnmap(queue, take_mapping(pointer), at.count, at.list, event);
  });
  if (status == CL_SUCCESS && command.map.memory) after_unmap(command);
  return status;
}

cl_int migrate_svm(cl_command_queue queue, cl_uint pointer_count, const void** pointers, const size_t* sizes,
                   cl_mem_migration_flags flags, cl_uint count, const cl_event* list, cl_event* event) {
  // A size of 0 means the whole allocation, which would drop the canaries with the contents.
  flags &= ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};
  return enqueue({queue, count, list, event}, {}, [&](const Placement& at) {
    return driver().clEnqueueSVMMigrateMem(queue, pointer_count, pointers, sizes, flags, at.count, at.list, event);
  });
}

}  // namespace

void install_svm(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clSVMAlloc), allocate>(table);
  hook<CLSAN_ENTRY(clSVMFree), free_now>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMMap), map_svm>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMUnmap), unmap_svm>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMFree), enqueue_free>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMMemcpy), copy_svm>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMMemFill), fill_svm>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMMigrateMem), migrate_svm>(table);
}

}  // namespace clsan::interceptors
