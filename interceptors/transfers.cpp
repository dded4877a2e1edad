// Reads, writes, copies and fills of buffers.

#include "interceptors/buffers.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"

namespace clsan::interceptors {
namespace {

/// An upload's pointer is const, and a download's is not.
template <typename Pointer>
std::array<shadow::Effect, 2> transfer_between(Region buffer, Region host) {
  if constexpr (std::is_same_v<Pointer, const void*>)
    return {reads(std::move(host)), writes(std::move(buffer))};
  else
    return {reads(std::move(buffer)), writes(std::move(host))};
}

template <auto Entry, typename Pointer>
cl_int linear(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, Pointer host,
              cl_uint count, const cl_event* list, cl_event* event) {
  const auto effects =
      transfer_between<Pointer>(Region::linear(buffer, offset, size),
                                shadow::find_usm(host) ? Region::at(host, size) : Region::on_host(host, size));
  return enqueue({queue, count, list, event}, transfer(effects, blocking), [&](const Placement& at) {
    return (driver().*Entry)(queue, buffer, blocking, offset, size, host, at.count, at.list, event);
  });
}

template <auto Entry, typename Pointer>
cl_int rectangular(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                   const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                   size_t host_row_pitch, size_t host_slice_pitch, Pointer host, cl_uint count, const cl_event* list,
                   cl_event* event) {
  const auto effects = transfer_between<Pointer>(
      Region::rectangular(buffer, origin, region, row_pitch, slice_pitch),
      Region::rectangular_on_host(host, host_origin, region, host_row_pitch, host_slice_pitch));
  return enqueue({queue, count, list, event}, transfer(effects, blocking), [&](const Placement& at) {
    return (driver().*Entry)(queue, buffer, blocking, origin, host_origin, region, row_pitch, slice_pitch,
                             host_row_pitch, host_slice_pitch, host, at.count, at.list, event);
  });
}

cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
            cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{reads(Region::linear(from, from_offset, size)), writes(Region::linear(to, to_offset, size))};
  return enqueue({queue, count, list, event}, transfer(effects), [&](const Placement& at) {
    return driver().clEnqueueCopyBuffer(queue, source_of_copy(from, effects[0].region.memory.get()), to, from_offset,
                                        to_offset, size, at.count, at.list, event);
  });
}

cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                      const size_t* to_origin, const size_t* region, size_t from_row_pitch, size_t from_slice_pitch,
                      size_t to_row_pitch, size_t to_slice_pitch, cl_uint count, const cl_event* list,
                      cl_event* event) {
  const std::array effects{reads(Region::rectangular(from, from_origin, region, from_row_pitch, from_slice_pitch)),
                           writes(Region::rectangular(to, to_origin, region, to_row_pitch, to_slice_pitch))};
  shadow::Triple from_at = effects[0].region.box.origin;
  shadow::Triple to_at = effects[1].region.box.origin;
  return enqueue({queue, count, list, event}, transfer(effects), [&](const Placement& at) {
    return driver().clEnqueueCopyBufferRect(queue, shadow::rebase_origin(from, from_at),
                                            shadow::rebase_origin(to, to_at), from_origin ? from_at.data() : nullptr,
                                            to_origin ? to_at.data() : nullptr, region, from_row_pitch,
                                            from_slice_pitch, to_row_pitch, to_slice_pitch, at.count, at.list, event);
  });
}

cl_int fill(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset, size_t size,
            cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{writes(Region::linear(buffer, offset, size))};
  return enqueue({queue, count, list, event}, filling(effects, pattern_size), [&](const Placement& at) {
    return driver().clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, at.count, at.list, event);
  });
}

cl_int migrate(cl_command_queue queue, cl_uint buffer_count, const cl_mem* buffers, cl_mem_migration_flags flags,
               cl_uint count, const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_any_released(buffers, buffer_count)) return status;
  // A driver that migrates the whole parent would drop the canaries with the contents.
  flags &= ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};
  return enqueue({queue, count, list, event}, {}, [&](const Placement& at) {
    return driver().clEnqueueMigrateMemObjects(queue, buffer_count, buffers, flags, at.count, at.list, event);
  });
}

}  // namespace

void install_transfers(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  hook<CLSAN_ENTRY(clEnqueueReadBuffer), linear<&Table::clEnqueueReadBuffer, void*>>(table);
  hook<CLSAN_ENTRY(clEnqueueWriteBuffer), linear<&Table::clEnqueueWriteBuffer, const void*>>(table);
  hook<CLSAN_ENTRY(clEnqueueReadBufferRect), rectangular<&Table::clEnqueueReadBufferRect, void*>>(table);
  hook<CLSAN_ENTRY(clEnqueueWriteBufferRect), rectangular<&Table::clEnqueueWriteBufferRect, const void*>>(table);
  hook<CLSAN_ENTRY(clEnqueueCopyBuffer), copy>(table);
  hook<CLSAN_ENTRY(clEnqueueCopyBufferRect), copy_rectangle>(table);
  hook<CLSAN_ENTRY(clEnqueueFillBuffer), fill>(table);
  hook<CLSAN_ENTRY(clEnqueueMigrateMemObjects), migrate>(table);
}

}  // namespace clsan::interceptors
