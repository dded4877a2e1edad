// Mapping buffers so that the host's own overflows land in red zones. shadow::Mapping lists the ways.

#include "interceptors/maps.h"

#include "driver/placement.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/trackers.h"
#include "shadow/mirror.h"
#include "shadow/staging.h"

namespace clsan::interceptors {
namespace {

using shadow::Mapping;
using shadow::Memory;

constexpr cl_map_flags kWriting = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

/// The parent allows everything, so what the driver would refuse has to go to the program's own handle.
bool is_allowed(const Memory& memory, cl_map_flags flags, size_t size) {
  const cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | ((flags & CL_MAP_READ) ? CL_MEM_HOST_WRITE_ONLY : 0) |
                                  ((flags & kWriting) ? CL_MEM_HOST_READ_ONLY : 0);
  const bool valid_flags = flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0;
  return size > 0 && valid_flags && !(memory.flags & forbidding);
}

/// Whether the driver's own map may be the very memory that a device works on, which no copy can imitate there.
bool may_map_in_place(const Memory& memory) {
  return std::ranges::any_of(memory.context->devices, [&](const Device& device) {
    // A driver with a function of its own for host memory takes the flag to mean only a pinned staging area.
    return ((memory.flags & CL_MEM_ALLOC_HOST_PTR) && !device.quirks.has_host_located_buffers) ||
           query<cl_bool>(driver().clGetDeviceInfo, device.handle, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  });
}

/// `unblocked` is the queue of a map that does not block.
Mapping plan_map(const Memory& memory, cl_map_flags flags, size_t offset, size_t size, const shadow::Queue* unblocked) {
  Mapping mapping{.offset = offset, .size = size};
  if (!(flags & kWriting) || !is_allowed(memory, flags, size)) return mapping;
  if (size != memory.whole_size && !memory.allocation->block() && may_map_in_place(memory)) {
    report::gap(report::Gap::map_in_place);
    return mapping;
  }
  report::attempt([&] {
    const shadow::RedZones& zones = memory.allocation->zones;
    mapping.mapped_at = report::Stack::capture();
    mapping.zones = size == zones.size ? zones : shadow::RedZones::around(size, zones.width);
    if (size != zones.size) {
      if (unblocked)
        mapping.block = shadow::pinned_memory(*unblocked->context, unblocked->device, mapping.zones.total());
      if (!mapping.block) mapping.block = shadow::allocate_host_block(mapping.zones.total());
      mapping.zones.paint(mapping.block.get());
      mapping.pointer = mapping.block.get() + zones.width;
      if (memory.context->on_host) mapping.mirror = std::make_shared<shadow::Mirror>(memory, mapping);
    }
    mapping.kind = mapping.block ? Mapping::Kind::copy : Mapping::Kind::with_zones;
  });
  return mapping;
}

size_t offset_in_parent(const Memory& memory, const Mapping& mapping) {
  return memory.allocation->zones.width + memory.origin + mapping.offset;
}

cl_int map_as_planned(const Memory& memory, Mapping& mapping, cl_map_flags flags, cl_bool blocking,
                      const Placement& in) {
  cl_int status = CL_SUCCESS;
  const auto map = [&](void* handle, cl_map_flags used, size_t offset, size_t size, cl_event* event) {
    return static_cast<std::byte*>(driver().clEnqueueMapBuffer(in.queue, static_cast<cl_mem>(handle), blocking, used,
                                                               offset, size, in.count, in.list, event, &status));
  };
  if (mapping.kind == Mapping::Kind::direct) {
    mapping.pointer = map(memory.handle, flags, mapping.offset, mapping.size, in.event);
    return status;
  }
  if (mapping.mirror) return mapping.mirror->map(in, blocking != CL_FALSE);
  cl_mem parent = memory.allocation->parent();
  if (mapping.kind == Mapping::Kind::copy) {
    return driver().clEnqueueReadBuffer(in.queue, parent, blocking, offset_in_parent(memory, mapping), mapping.size,
                                        mapping.pointer, in.count, in.list, in.event);
  }
  cl_event own_event = nullptr;
  std::byte* block =
      map(parent, CL_MAP_READ | CL_MAP_WRITE, 0, mapping.zones.total(), in.event || blocking ? in.event : &own_event);
  if (status != CL_SUCCESS) return status;
  mapping.pointer = block + mapping.zones.width;
  if (!blocking) mapping.ready = in.event ? share(*in.event) : Owned<cl_event>{own_event};
  return status;
}

void* map_buffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint count, const cl_event* list, cl_event* event, cl_int* status_out) {
  const shadow::Effect effect = maps(Region::linear(handle, offset, size), flags);
  const auto& memory = effect.region.memory;
  const bool is_padded = memory && memory->is_view();
  Mapping mapping;
  Command command = mapping_of(effect, blocking);
  const cl_int status = enqueue({queue, count, list, event}, command, [&](const Placement& at) {
    cl_int own = CL_SUCCESS;
    if (!is_padded) {
      command.map.pointer =
          driver().clEnqueueMapBuffer(queue, handle, blocking, flags, offset, size, at.count, at.list, event, &own);
      return own;
    }
    mapping = plan_map(*memory, flags, offset, size, blocking ? nullptr : command.queue.get());
    mapping.is_upload = blocking && (flags & kWriting);
    own = map_as_planned(*memory, mapping, flags, blocking, at);
    command.stands_for = CL_COMMAND_MAP_BUFFER;
    command.map.pointer = mapping.pointer;
    return own;
  });
  if (status_out) *status_out = status;
  if (status != CL_SUCCESS) return nullptr;
  if (memory) ++memory->whole().open_maps;
  if (!is_padded) return command.map.pointer;
  // A mapping keeps its buffer, which programs rely on for pinned memory.
  driver().clRetainMemObject(handle);
  add_ref(*memory);
  const std::lock_guard lock{memory->mutex};
  return memory->mappings.emplace_back(std::move(mapping)).pointer;
}

std::optional<Mapping> take_mapping(Memory& memory, const void* pointer) {
  const std::lock_guard lock{memory.mutex};
  const auto found = std::ranges::find(memory.mappings, pointer, &Mapping::pointer);
  if (found == memory.mappings.end()) return std::nullopt;
  Mapping mapping = std::move(*found);
  memory.mappings.erase(found);
  return mapping;
}

/// Writes a copy back, and frees its block when that is done.
cl_int write_back(const Memory& memory, const Mapping& mapping, const Placement& in) {
  using Share = std::shared_ptr<std::byte>;
  auto share = std::make_unique<Share>(mapping.block);
  cl_event written = nullptr;
  const cl_int status =
      driver().clEnqueueWriteBuffer(in.queue, memory.allocation->parent(), CL_FALSE, offset_in_parent(memory, mapping),
                                    mapping.size, mapping.pointer, in.count, in.list, &written);
  if (status != CL_SUCCESS) return status;
  const auto drop = [](cl_event, cl_int, void* data) { delete static_cast<Share*>(data); };
  driver().clSetEventCallback(written, CL_COMPLETE, drop, share.release());
  if (in.event) *in.event = written;
  return in.event ? CL_SUCCESS : driver().clReleaseEvent(written);
}

cl_int unmap_as_mapped(const Memory& memory, const Mapping& mapping, const Placement& in) {
  const auto unmap = [&](void* handle, void* pointer) {
    return driver().clEnqueueUnmapMemObject(in.queue, static_cast<cl_mem>(handle), pointer, in.count, in.list,
                                            in.event);
  };
  if (mapping.kind == Mapping::Kind::direct) return unmap(memory.handle, mapping.pointer);
  if (mapping.kind == Mapping::Kind::with_zones)
    return unmap(memory.allocation->parent(), mapping.pointer - mapping.zones.width);
  return mapping.mirror ? mapping.mirror->unmap(in) : write_back(memory, mapping, in);
}

cl_int unmap(cl_command_queue queue, cl_mem handle, void* pointer, cl_uint count, const cl_event* list,
             cl_event* event) {
  const auto memory = shadow::find(handle);
  auto mapping = memory ? take_mapping(*memory, pointer) : std::nullopt;
  Command command{.type = CommandType::unmap, .map = {pointer, memory, mapping ? &*mapping : nullptr}};
  const cl_int status = enqueue({queue, count, list, event}, command, [&](const Placement& at) {
    if (!mapping) return driver().clEnqueueUnmapMemObject(queue, handle, pointer, at.count, at.list, event);
    command.stands_for = CL_COMMAND_UNMAP_MEM_OBJECT;
    return unmap_as_mapped(*memory, *mapping, at);
  });
  if (status == CL_SUCCESS && memory && !memory->is_image()) after_unmap(command);
  if (!mapping) return status;
  if (status != CL_SUCCESS) {
    const std::lock_guard lock{memory->mutex};
    memory->mappings.push_back(std::move(*mapping));
    return status;
  }
  const Owned<cl_mem> kept_by_mapping{handle};
  drop_ref(memory);
  return status;
}

}  // namespace

void after_unmap(const Command& command) noexcept {
  const cl_event* event = command.event;
  const auto whole = shadow::whole_of(command.map.memory);
  --whole->open_maps;
  const shadow::Queue* queue = command.queue.get();
  if (!queue || whole->memory_type != shadow::MemoryType::svm || !whole->allocation) return;
  report::attempt([&] {
    // The unmap itself gets no event of clsan's: PoCL 6.0 crashes on an SVM unmap with one whose map had none.
    cl_event marker = nullptr;
    if (!event && queue->out_of_order) {
      driver().clEnqueueMarkerWithWaitList(static_cast<cl_command_queue>(queue->handle), 0, nullptr, &marker);
    }
    const Owned<cl_event> release_marker{marker};
    launch::tracker_of(*queue).scan_for_host(whole, event ? *event : marker);
  });
}

void install_maps(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clEnqueueMapBuffer), map_buffer>(table);
  hook<CLSAN_ENTRY(clEnqueueUnmapMemObject), unmap>(table);
}

}  // namespace clsan::interceptors
