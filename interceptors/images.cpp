// Images. They need no red zones, but one may be made from a buffer that has them.

#include "checks/api/transfer_bounds.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "interceptors/uploads.h"
#include "checks/twins/shadow_memory/init_bits.h"

namespace clsan::interceptors {
namespace {

template <typename Create>
cl_mem create(const cl_image_desc* description, const void* host_ptr, Create create_in_driver) {
  const auto buffer = description ? shadow::find(description->buffer) : nullptr;
  // No bitmap follows what is written through an image.
  launch::assume_written(buffer ? buffer.get() : shadow::find_svm(host_ptr).get(), true);
  if (!buffer || !buffer->allocation) return tracked(create_in_driver(description));

  cl_image_desc rebased = *description;
  if (buffer->needs_rebasing() || (buffer->is_view() && buffer->context->devices[0].quirks.images_start_at_parent)) {
    if (cl_mem alias = buffer->alias()) rebased.buffer = alias;
  }
  cl_mem handle = create_in_driver(&rebased);
  if (!handle) return nullptr;
  record_or_lose_track(shadow::ObjectType::memory, [&] {
    const auto image = describe(handle);
    if (!image) return;
    image->owner = buffer;
    image->allocation = buffer->allocation;
    image->flags = (image->flags & ~shadow::kHostPointerFlags) | (buffer->flags & shadow::kHostPointerFlags);
    if (rebased.buffer != description->buffer && driver().clRetainMemObject(description->buffer) == CL_SUCCESS) {
      image->keeps.reset(description->buffer);
    }
    shadow::add(image);
  });
  return handle;
}

cl_int refuse_released_buffer(const cl_image_desc* description) {
  return description ? refuse_if_released(shadow::ObjectType::memory, description->buffer) : CL_SUCCESS;
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host_ptr, cl_int* status) {
  if (refuse_released_buffer(description)) return failure<_cl_mem>(CL_INVALID_IMAGE_DESCRIPTOR, status);
  return create(description, host_ptr, [&](const cl_image_desc* used) {
    return driver().clCreateImage(context, flags, format, used, host_ptr, status);
  });
}

cl_mem create_image_with_properties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                    const cl_image_format* format, const cl_image_desc* description, void* host_ptr,
                                    cl_int* status) {
  if (refuse_released_buffer(description)) return failure<_cl_mem>(CL_INVALID_IMAGE_DESCRIPTOR, status);
  return create(description, host_ptr, [&](const cl_image_desc* used) {
    return driver().clCreateImageWithProperties(context, properties, flags, format, used, host_ptr, status);
  });
}

cl_int get_image_info(cl_mem handle, cl_image_info name, size_t size, void* value, size_t* size_ret) {
  if (const auto image = shadow::find(handle); image && image->keeps && name == CL_IMAGE_BUFFER) {
    if (image->memory_type == shadow::MemoryType::image) return Answer{size, value, size_ret}.with(image->keeps.get());
  }
  return driver().clGetImageInfo(handle, name, size, value, size_ret);
}

/// Says why the driver gave `status`, if it was for this region. Returns `status`.
cl_int explained(cl_int status, cl_mem handle, std::string_view verb, const size_t* origin, const size_t* region) {
  const auto image = status == CL_INVALID_VALUE && origin && region ? shadow::find(handle) : nullptr;
  if (image && image->memory_type == shadow::MemoryType::image) {
    shadow::report_here(api::image_bounds({shadow::Call::name(), verb, *image}, {origin[0], origin[1], origin[2]},
                                          {region[0], region[1], region[2]}));
  }
  return status;
}

/// 0 when unknown.
size_t bytes_in(cl_mem image, const size_t* region) {
  if (!region || !shadow::find(image)) return 0;
  return query<size_t>(driver().clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) * region[0] * region[1] * region[2];
}

bool leaves_buffer(cl_mem handle, std::string_view verb, size_t offset, size_t size) {
  const auto buffer = shadow::find(handle);
  if (!buffer || size == 0 || buffer->memory_type == shadow::MemoryType::image) return false;
  return shadow::report_here(api::linear_bounds({shadow::Call::name(), verb, *buffer}, offset, size));
}

cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                  size_t row_pitch, size_t slice_pitch, void* to, cl_uint count, const cl_event* list,
                  cl_event* event) {
  uses_image(Does::read, image, origin, region);
  return explained(driver().clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, to,
                                               count, list, event),
                   image, "reads", origin, region);
}

cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                   size_t row_pitch, size_t slice_pitch, const void* from, cl_uint count, const cl_event* list,
                   cl_event* event) {
  uses_image(Does::write, image, origin, region);
  return explained(driver().clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, from,
                                                count, list, event),
                   image, "writes", origin, region);
}

cl_int fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin, const size_t* region,
                  cl_uint count, const cl_event* list, cl_event* event) {
  uses_image(Does::write, image, origin, region);
  return explained(driver().clEnqueueFillImage(queue, image, colour, origin, region, count, list, event), image,
                   "writes", origin, region);
}

cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                  const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  uses_image(Does::read, from, from_origin, region);
  uses_image(Does::write, to, to_origin, region);
  const cl_int status =
      driver().clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, count, list, event);
  return explained(explained(status, from, "reads", from_origin, region), to, "writes", to_origin, region);
}

cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                            const size_t* region, size_t offset, cl_uint count, const cl_event* list, cl_event* event) {
  const size_t size = bytes_in(image, region);
  if (leaves_buffer(buffer, "writes", offset, size)) return CL_INVALID_VALUE;
  uses_image(Does::read, image, origin, region);
  uses(Does::write, buffer, offset, size);
  if (size == 0) launch::assume_written(shadow::find(buffer).get());
  const launch::Marking marking{queue, count, list, {shadow::find(buffer), offset}, {size, 1, 1}};
  overwritten_anywhere(buffer);
  const shadow::Rebased to = shadow::rebase(buffer, offset);
  return explained(
      driver().clEnqueueCopyImageToBuffer(queue, image, to.buffer, origin, region, to.offset, count, list, event),
      image, "reads", origin, region);
}

cl_int copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                            const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  const size_t size = bytes_in(image, region);
  if (leaves_buffer(buffer, "reads", offset, size)) return CL_INVALID_VALUE;
  uses(Does::read, buffer, offset, size);
  uses_image(Does::write, image, origin, region);
  const shadow::Rebased from = shadow::rebase(buffer, offset);
  return explained(
      driver().clEnqueueCopyBufferToImage(queue, from.buffer, image, from.offset, origin, region, count, list, event),
      image, "writes", origin, region);
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, const size_t* origin,
                const size_t* region, size_t* row_pitch, size_t* slice_pitch, cl_uint count, const cl_event* list,
                cl_event* event, cl_int* status) {
  void* pointer = driver().clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch, slice_pitch,
                                             count, list, event, status);
  uses_image(mapping_with(flags), image, origin, region);
  mapped_to(pointer);
  explained(*status, image, "maps", origin, region);
  return pointer;
}

}  // namespace

void install_images(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateImage), create_image>(table);
  hook<CLSAN_ENTRY(clCreateImageWithProperties), create_image_with_properties>(table);
  hook<CLSAN_ENTRY(clCreateImage2D)>(table);
  hook<CLSAN_ENTRY(clCreateImage3D)>(table);
  hook<CLSAN_ENTRY(clGetImageInfo), get_image_info>(table);
  hook<CLSAN_ENTRY(clGetSupportedImageFormats)>(table);
  hook_command<CLSAN_ENTRY(clEnqueueReadImage), read_image, 2>(table);
  hook_command<CLSAN_ENTRY(clEnqueueWriteImage), write_image, 2>(table);
  hook_command<CLSAN_ENTRY(clEnqueueFillImage), fill_image>(table);
  hook_command<CLSAN_ENTRY(clEnqueueCopyImage), copy_image>(table);
  hook_command<CLSAN_ENTRY(clEnqueueCopyImageToBuffer), copy_image_to_buffer>(table);
  hook_command<CLSAN_ENTRY(clEnqueueCopyBufferToImage), copy_buffer_to_image>(table);
  hook_command<CLSAN_ENTRY(clEnqueueMapImage), map_image, 2>(table);
}

}  // namespace clsan::interceptors
