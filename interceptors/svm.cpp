// Shared virtual memory. Its red zones are a matter of pointer offset.

#include <fmt/format.h>

#include <bit>

#include "checks/api/transfer_bounds.h"
#include "driver/placement.h"
#include "launch/callbacks.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "interceptors/maps.h"
#include "interceptors/uploads.h"
#include "checks/twins/shadow_memory/init_bits.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

using shadow::Memory;

void* allocate(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const auto context = shadow::find(handle);
  const auto plain = [&] { return driver().clSVMAlloc(handle, flags, size, alignment); };
  if (!context) shadow::visibility().lose_track(shadow::ObjectType::svm);
  if (!context || size == 0 || std::popcount(flags & shadow::kKernelAccessFlags) > 1 || std::popcount(alignment) > 1) {
    return plain();
  }
  auto memory = std::make_shared<Memory>(shadow::MemoryType::svm);
  memory->owner = memory->context = context;
  memory->created_at = report::Stack::capture();
  memory->whole_size = memory->size = size;
  memory->flags = flags;
  try {
    memory->allocation = shadow::Allocation::svm(*context, flags, size, alignment);
    memory->handle = memory->allocation->block() + memory->allocation->zones.width;
  } catch (const std::exception& reason) {
    memory->handle = plain();
    if (!memory->handle) return nullptr;
    report::attempt([&] { report::gap(report::Gap::no_red_zones, {.values = {"SVM allocations", reason.what()}}); });
  }
  memory->address = reinterpret_cast<std::uintptr_t>(memory->handle);
  shadow::add(memory);
  return memory->handle;
}

/// Padded memory goes back to the driver when its last scan is over.
void free_now(cl_context context, void* pointer) {
  if (refuse_if_released(shadow::ObjectType::svm, pointer)) return;
  const auto memory = shadow::find_svm(pointer);
  if (!memory || memory->handle != pointer) return driver().clSVMFree(context, pointer);
  release_reference(memory, [&, padded = memory->allocation != nullptr] {
    if (!padded) driver().clSVMFree(context, pointer);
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
    calls_program();
    if (queue) prepare_for_callbacks(*queue->context);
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
  const cl_int status = driver().clEnqueueSVMFree(handle, pointer_count, pointers, callback, data, count, list, event);
  if (status == CL_SUCCESS) std::ignore = request.release();
  return status;
}

/// Drivers check no bounds for SVM. A pointer into freed memory proves nothing here, as the host may own it by now.
bool leaves_allocation(std::string_view verb, const void* pointer, size_t size) {
  const auto memory = shadow::find_svm(pointer);
  if (!memory || size == 0) return false;
  const size_t offset = reinterpret_cast<std::uintptr_t>(pointer) - memory->address;
  if (offset == memory->size && !memory->allocation) return false;
  return shadow::report_here(api::linear_bounds({shadow::Call::name(), verb, *memory}, offset, size));
}

launch::Rows rows_at(const void* pointer) {
  auto memory = shadow::find_svm(pointer);
  const size_t offset = memory ? reinterpret_cast<std::uintptr_t>(pointer) - memory->address : 0;
  return {std::move(memory), offset};
}

/// `source` is null unless the host can read there what goes to `to`.
void written_at(const void* to, size_t size, const void* source = nullptr) {
  const launch::Rows at = rows_at(to);
  source ? uploaded(at.memory.get(), at.offset, source, size) : overwritten(at.memory.get(), at.offset, size);
}

cl_int copy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size, cl_uint count,
            const cl_event* list, cl_event* event) {
  if (leaves_allocation("reads", from, size) || leaves_allocation("writes", to, size)) return CL_INVALID_VALUE;
  uses_svm(Does::read, from, size);
  uses_svm(Does::write, to, size);
  const launch::Marking marking{queue, count, list, rows_at(to), {size, 1, 1}, rows_at(from)};
  const cl_int status = driver().clEnqueueSVMMemcpy(queue, blocking, to, from, size, count, list, event);
  if (status != CL_SUCCESS) return status;
  const bool from_host = shadow::visibility().tracks_all(shadow::ObjectType::svm) && !shadow::look_up_svm(from);
  written_at(to, size, from_host && is_source_final(blocking, count) ? from : nullptr);
  if (!blocking && !from_host) download_begun();
  return status;
}

cl_int fill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size, cl_uint count,
            const cl_event* list, cl_event* event) {
  if (leaves_allocation("writes", to, size)) return CL_INVALID_VALUE;
  uses_svm(Does::write, to, size);
  written_at(to, size);
  const launch::Marking marking{queue, count, list, rows_at(to), {size, 1, 1}};
  return driver().clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, count, list, event);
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

cl_int map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size, cl_uint count,
           const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_released(shadow::ObjectType::svm, pointer)) return status;
  if (leaves_allocation("maps", pointer, size)) return CL_INVALID_VALUE;
  Command command{queue, count, list, event};
  if (command.refusal() != CL_SUCCESS) return command.refusal();
  const auto memory = shadow::find_svm(pointer);
  if (memory && memory->allocation) launch::scan_where_written(*memory->allocation);
  if (flags != CL_MAP_READ) written_at(pointer, size);
  Placement in{queue, count, list, event};
  const launch::Marking marking{queue, count, list, rows_at(flags != CL_MAP_READ ? pointer : nullptr), {size, 1, 1}};
  // PoCL 6.0 pairs a map and an unmap only if both, or neither, have an event or a wait list. Without one, only a wait
  // for the whole queue tells that a non-blocking map is over, and that covers the marking too.
  if (in.count > 0 || event) {
    in = {queue, count, list, event};
  } else if (blocking && count > 0) {
    driver().clWaitForEvents(count, list);
  }
  // The host may use fine-grained memory at any time, so a map of it says nothing.
  if (memory && !memory->is_fine_grained()) uses_svm(mapping_with(flags), pointer, size);
  mapped_to(pointer);
  command.begin(blocking);
  const cl_int status = command.end(map_in_driver(memory.get(), blocking, flags, pointer, size, in));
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

cl_int unmap(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_released(shadow::ObjectType::svm, pointer)) return status;
  Command command{queue, count, list, event};
  if (command.refusal() != CL_SUCCESS) return command.refusal();
  const auto memory = shadow::find_svm(pointer);
  unmaps(memory, pointer);
  command.begin(false);
  const cl_int status = command.end(driver().clEnqueueSVMUnmap(queue, take_mapping(pointer), count, list, event));
  if (status == CL_SUCCESS && memory) after_unmap(command, memory, event);
  return status;
}

cl_int migrate(cl_command_queue queue, cl_uint pointer_count, const void** pointers, const size_t* sizes,
               cl_mem_migration_flags flags, cl_uint count, const cl_event* list, cl_event* event) {
  // A size of 0 means the whole allocation, which would drop the canaries with the contents.
  flags &= ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};
  return driver().clEnqueueSVMMigrateMem(queue, pointer_count, pointers, sizes, flags, count, list, event);
}

}  // namespace

void install_svm(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clSVMAlloc), allocate>(table);
  hook<CLSAN_ENTRY(clSVMFree), free_now>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMMap), map>(table);
  hook<CLSAN_ENTRY(clEnqueueSVMUnmap), unmap>(table);
  hook_command<CLSAN_ENTRY(clEnqueueSVMFree), enqueue_free>(table);
  hook_command<CLSAN_ENTRY(clEnqueueSVMMemcpy), copy, 1>(table);
  hook_command<CLSAN_ENTRY(clEnqueueSVMMemFill), fill>(table);
  hook_command<CLSAN_ENTRY(clEnqueueSVMMigrateMem), migrate>(table);
}

}  // namespace clsan::interceptors
