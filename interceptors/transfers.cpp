// Reads, writes, copies and fills of buffers. One that leaves its buffer never reaches the driver, which might check
// it only against the padded parent.

#include "checks/api/transfer_bounds.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "interceptors/uploads.h"
#include "checks/twins/shadow_memory/init_bits.h"

namespace clsan::interceptors {
namespace {

using shadow::MemoryType;
using shadow::Rectangle;

/// Reports what `check` finds in the transfer's use of a buffer, and tells whether it found anything.
template <typename Check, typename... Arguments>
bool breaks(Check check, cl_mem handle, std::string_view verb, const Arguments&... arguments) {
  const auto memory = shadow::find(handle);
  return memory && (memory->memory_type == MemoryType::buffer || memory->memory_type == MemoryType::sub_buffer) &&
         shadow::report_here(check(api::Transfer{shadow::Call::name(), verb, *memory}, arguments...));
}

std::optional<Rectangle> rectangle(const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch) {
  if (!origin || !region) return std::nullopt;
  return Rectangle{{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}, row_pitch, slice_pitch};
}

launch::Rows rows_of(cl_mem buffer, const std::optional<Rectangle>& part) {
  if (!part) return {};
  const auto [origin, region, row_pitch, slice_pitch] = part->with_pitches();
  return {shadow::find(buffer), origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch, row_pitch, slice_pitch};
}

template <typename Pointer>
constexpr bool kIsUpload = std::is_same_v<Pointer, const void*>;

template <typename Pointer>
constexpr Does kDoes = kIsUpload<Pointer> ? Does::write : Does::read;

template <auto Entry, Name Verb, typename Pointer>
cl_int linear(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, Pointer host,
              cl_uint count, const cl_event* list, cl_event* event) {
  if (breaks(api::linear_bounds, buffer, Verb.text, offset, size)) return CL_INVALID_VALUE;
  uses(kDoes<Pointer>, buffer, offset, size);
  const launch::Marking marking{
      queue, count, list, {kIsUpload<Pointer> ? shadow::find(buffer) : nullptr, offset}, {size, 1, 1}};
  const cl_int status = (driver().*Entry)(queue, buffer, blocking, offset, size, host, count, list, event);
  if (status != CL_SUCCESS) return status;
  if (!kIsUpload<Pointer>) {
    if (!blocking) download_begun();
  } else if (is_source_final(blocking, count)) {
    uploaded(shadow::find(buffer).get(), offset, host, size);
  } else {
    overwritten(shadow::find(buffer).get(), offset, size);
  }
  return status;
}

template <auto Entry, Name Verb, typename Pointer>
cl_int rectangular(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                   const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                   size_t host_row_pitch, size_t host_slice_pitch, Pointer host, cl_uint count, const cl_event* list,
                   cl_event* event) {
  const auto in_buffer = rectangle(origin, region, row_pitch, slice_pitch);
  const auto in_host = rectangle(host_origin, region, host_row_pitch, host_slice_pitch);
  if (in_buffer && breaks(api::rectangle_bounds, buffer, Verb.text, *in_buffer)) return CL_INVALID_VALUE;
  uses(kDoes<Pointer>, buffer, in_buffer);
  const launch::Marking marking{queue, count, list, rows_of(buffer, kIsUpload<Pointer> ? in_buffer : std::nullopt),
                                in_buffer.value_or(Rectangle{}).region};
  const cl_int status = (driver().*Entry)(queue, buffer, blocking, origin, host_origin, region, row_pitch, slice_pitch,
                                          host_row_pitch, host_slice_pitch, host, count, list, event);
  if (kIsUpload<Pointer>) overwritten_anywhere(buffer);
  if (!kIsUpload<Pointer> && !blocking) download_begun();
  if (status == CL_INVALID_VALUE && in_buffer && in_host &&
      !breaks(api::rectangle_shape, buffer, Verb.text, "buffer's", *in_buffer)) {
    breaks(api::rectangle_shape, buffer, Verb.text, "host's", *in_host);
  }
  return status;
}

cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
            cl_uint count, const cl_event* list, cl_event* event) {
  if (breaks(api::linear_bounds, from, "reads", from_offset, size) ||
      breaks(api::linear_bounds, to, "writes", to_offset, size)) {
    return CL_INVALID_VALUE;
  }
  uses(Does::read, from, from_offset, size);
  uses(Does::write, to, to_offset, size);
  const launch::Marking marking{
      queue, count, list, {shadow::find(to), to_offset}, {size, 1, 1}, {shadow::find(from), from_offset}};
  overwritten(shadow::find(to).get(), to_offset, size);
  const cl_int status = driver().clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count, list, event);
  if (status == CL_MEM_COPY_OVERLAP) breaks(api::copy_overlap, to, "writes");
  return status;
}

cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                      const size_t* to_origin, const size_t* region, size_t from_row_pitch, size_t from_slice_pitch,
                      size_t to_row_pitch, size_t to_slice_pitch, cl_uint count, const cl_event* list,
                      cl_event* event) {
  const auto source = rectangle(from_origin, region, from_row_pitch, from_slice_pitch);
  const auto target = rectangle(to_origin, region, to_row_pitch, to_slice_pitch);
  if ((source && breaks(api::rectangle_bounds, from, "reads", *source)) ||
      (target && breaks(api::rectangle_bounds, to, "writes", *target))) {
    return CL_INVALID_VALUE;
  }
  uses(Does::read, from, source);
  uses(Does::write, to, target);
  const launch::Marking marking{
      queue, count, list, rows_of(to, target), target.value_or(Rectangle{}).region, rows_of(from, source)};
  overwritten_anywhere(to);
  shadow::Triple from_at = source ? source->origin : shadow::Triple{};
  shadow::Triple to_at = target ? target->origin : shadow::Triple{};
  const auto rebase = [](cl_mem buffer, shadow::Triple& origin) {
    const shadow::Rebased rebased = shadow::rebase(buffer, origin[0]);
    origin[0] = rebased.offset;
    return rebased.buffer;
  };
  const cl_int status = driver().clEnqueueCopyBufferRect(
      queue, rebase(from, from_at), rebase(to, to_at), source ? from_at.data() : from_origin,
      target ? to_at.data() : to_origin, region, from_row_pitch, from_slice_pitch, to_row_pitch, to_slice_pitch, count,
      list, event);
  if (status == CL_MEM_COPY_OVERLAP) breaks(api::copy_overlap, to, "writes");
  if (status == CL_INVALID_VALUE && source && target &&
      !breaks(api::rectangle_shape, from, "reads", "source's", *source)) {
    breaks(api::rectangle_shape, to, "writes", "destination's", *target);
  }
  return status;
}

cl_int fill(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset, size_t size,
            cl_uint count, const cl_event* list, cl_event* event) {
  if (breaks(api::linear_bounds, buffer, "writes", offset, size)) return CL_INVALID_VALUE;
  uses(Does::write, buffer, offset, size);
  const launch::Marking marking{queue, count, list, {shadow::find(buffer), offset}, {size, 1, 1}};
  overwritten(shadow::find(buffer).get(), offset, size);
  const cl_int status =
      driver().clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count, list, event);
  if (status == CL_INVALID_VALUE) breaks(api::fill_shape, buffer, "writes", pattern_size, offset, size);
  return status;
}

cl_int migrate(cl_command_queue queue, cl_uint buffer_count, const cl_mem* buffers, cl_mem_migration_flags flags,
               cl_uint count, const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_any_released(buffers, buffer_count)) return status;
  // A driver that migrates the whole parent would drop the canaries with the contents.
  flags &= ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};
  return driver().clEnqueueMigrateMemObjects(queue, buffer_count, buffers, flags, count, list, event);
}

}  // namespace

void install_transfers(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  hook_command<CLSAN_ENTRY(clEnqueueReadBuffer), linear<&Table::clEnqueueReadBuffer, "reads", void*>, 2>(table);
  hook_command<CLSAN_ENTRY(clEnqueueWriteBuffer), linear<&Table::clEnqueueWriteBuffer, "writes", const void*>, 2>(
      table);
  hook_command<CLSAN_ENTRY(clEnqueueReadBufferRect), rectangular<&Table::clEnqueueReadBufferRect, "reads", void*>, 2>(
      table);
  hook_command<CLSAN_ENTRY(clEnqueueWriteBufferRect),
               rectangular<&Table::clEnqueueWriteBufferRect, "writes", const void*>, 2>(table);
  hook_command<CLSAN_ENTRY(clEnqueueCopyBuffer), copy>(table);
  hook_command<CLSAN_ENTRY(clEnqueueCopyBufferRect), copy_rectangle>(table);
  hook_command<CLSAN_ENTRY(clEnqueueFillBuffer), fill>(table);
  hook_command<CLSAN_ENTRY(clEnqueueMigrateMemObjects), migrate>(table);
}

}  // namespace clsan::interceptors
