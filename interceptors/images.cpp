// Images. They need no red zones, but one may be made from a buffer that has them.

#include "interceptors/images.h"

#include "checks/host_arrays/check.h"
#include "driver/image_format.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

/// The host's side of a copy of pixels. The layers of a 1D array count as rows, and are at least that far apart.
Region pixels_on_host(const void* host, size_t pixel, const size_t* pixels, size_t row_pitch, size_t slice_pitch) {
  if (!pixels || pixel == 0) return {.host = host};
  const shadow::Triple origin{};
  const shadow::Triple region{pixels[0] * pixel, pixels[1], pixels[2]};
  return Region::rectangular_on_host(host, origin.data(), region.data(), row_pitch, slice_pitch);
}

Region initial_pixels(const void* host, const cl_image_format* format, const cl_image_desc* description) {
  if (!host || !format || !description) return {};
  const cl_mem_object_type type = description->image_type;
  shadow::Triple pixels{description->image_width, 1, 1};
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) pixels[1] = description->image_array_size;
  if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D)
    pixels[1] = description->image_height;
  if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY) pixels[2] = description->image_array_size;
  if (type == CL_MEM_OBJECT_IMAGE3D) pixels[2] = description->image_depth;
  return pixels_on_host(host, pixel_size(*format), pixels.data(), description->image_row_pitch,
                        description->image_slice_pitch);
}

template <typename Create>
cl_mem from_host(cl_context context, cl_mem_flags flags, const Region& pixels, cl_int* status, Create create_image) {
  const host_arrays::InitialContents contents{shadow::find(context).get(), flags, pixels};
  return contents.is_refused() ? failure<_cl_mem>(CL_INVALID_HOST_PTR, status) : create_image();
}

template <typename Create>
cl_mem create(const cl_image_desc* description, Create create_in_driver) {
  const auto buffer = description ? shadow::find(description->buffer) : nullptr;
  if (!buffer || !buffer->allocation) return tracked(shadow::with_room([&] { return create_in_driver(description); }));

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
    publish(image);
  });
  return handle;
}

cl_int refuse_released_buffer(const cl_image_desc* description) {
  return description ? refuse_if_released(shadow::ObjectType::memory, description->buffer) : CL_SUCCESS;
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host_ptr, cl_int* status) {
  if (refuse_released_buffer(description)) return failure<_cl_mem>(CL_INVALID_IMAGE_DESCRIPTOR, status);
  return from_host(context, flags, initial_pixels(host_ptr, format, description), status, [&] {
    return create(description, [&](const cl_image_desc* used) {
      return driver().clCreateImage(context, flags, format, used, host_ptr, status);
    });
  });
}

cl_mem create_image_with_properties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                    const cl_image_format* format, const cl_image_desc* description, void* host_ptr,
                                    cl_int* status) {
  if (refuse_released_buffer(description)) return failure<_cl_mem>(CL_INVALID_IMAGE_DESCRIPTOR, status);
  const bool is_host_memory = !properties || properties[0] == 0;
  return from_host(
      context, flags, initial_pixels(is_host_memory ? host_ptr : nullptr, format, description), status, [&] {
        return create(description, [&](const cl_image_desc* used) {
          return driver().clCreateImageWithProperties(context, properties, flags, format, used, host_ptr, status);
        });
      });
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* host_ptr, cl_int* status) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch};
  const auto in_driver = [&] {
    return driver().clCreateImage2D(context, flags, format, width, height, row_pitch, host_ptr, status);
  };
  return from_host(context, flags, initial_pixels(host_ptr, format, &description), status,
                   [&] { return tracked(shadow::with_room(in_driver)); });
}

cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host_ptr,
                       cl_int* status) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch};
  const auto in_driver = [&] {
    return driver().clCreateImage3D(context, flags, format, width, height, depth, row_pitch, slice_pitch, host_ptr,
                                    status);
  };
  return from_host(context, flags, initial_pixels(host_ptr, format, &description), status,
                   [&] { return tracked(shadow::with_room(in_driver)); });
}

cl_int get_image_info(cl_mem handle, cl_image_info name, size_t size, void* value, size_t* size_ret) {
  if (const auto image = shadow::find(handle); image && image->keeps && name == CL_IMAGE_BUFFER) {
    if (image->is_image()) return Answer{size, value, size_ret}.with(image->keeps.get());
  }
  return driver().clGetImageInfo(handle, name, size, value, size_ret);
}

/// 0 if clsan does not know the image.
size_t element_size(cl_mem image) {
  return shadow::find(image) ? query<size_t>(driver().clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) : 0;
}

cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                  size_t row_pitch, size_t slice_pitch, void* to, cl_uint count, const cl_event* list,
                  cl_event* event) {
  const std::array effects{reads(Region::of_image(image, origin, region)),
                           writes(pixels_on_host(to, element_size(image), region, row_pitch, slice_pitch))};
  return enqueue({queue, count, list, event}, transfer(effects, blocking), [&](const Placement& at) {
    return driver().clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, to, at.count,
                                       at.list, event);
  });
}

cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                   size_t row_pitch, size_t slice_pitch, const void* from, cl_uint count, const cl_event* list,
                   cl_event* event) {
  const std::array effects{reads(pixels_on_host(from, element_size(image), region, row_pitch, slice_pitch)),
                           writes(Region::of_image(image, origin, region))};
  return enqueue({queue, count, list, event}, transfer(effects, blocking), [&](const Placement& at) {
    return driver().clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, from, at.count,
                                        at.list, event);
  });
}

cl_int fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin, const size_t* region,
                  cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{writes(Region::of_image(image, origin, region))};
  return enqueue({queue, count, list, event}, filling(effects, 0), [&](const Placement& at) {
    return driver().clEnqueueFillImage(queue, image, colour, origin, region, at.count, at.list, event);
  });
}

cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                  const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{reads(Region::of_image(from, from_origin, region)),
                           writes(Region::of_image(to, to_origin, region))};
  return enqueue({queue, count, list, event}, transfer(effects), [&](const Placement& at) {
    return driver().clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, at.count, at.list, event);
  });
}

cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                            const size_t* region, size_t offset, cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{reads(Region::of_image(image, origin, region)),
                           writes(packed_in(buffer, offset, image, region))};
  return enqueue({queue, count, list, event}, transfer(effects), [&](const Placement& at) {
    const shadow::Rebased to = shadow::rebase(buffer, offset);
    return driver().clEnqueueCopyImageToBuffer(queue, image, to.buffer, origin, region, to.offset, at.count, at.list,
                                               event);
  });
}

cl_int copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                            const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{reads(packed_in(buffer, offset, image, region)),
                           writes(Region::of_image(image, origin, region))};
  return enqueue({queue, count, list, event}, transfer(effects), [&](const Placement& at) {
    const shadow::Rebased from = shadow::rebase(buffer, offset);
    return driver().clEnqueueCopyBufferToImage(queue, from.buffer, image, from.offset, origin, region, at.count,
                                               at.list, event);
  });
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, const size_t* origin,
                const size_t* region, size_t* row_pitch, size_t* slice_pitch, cl_uint count, const cl_event* list,
                cl_event* event, cl_int* status_out) {
  const shadow::Effect effect = maps(Region::of_image(image, origin, region), flags);
  Command command = mapping_of(effect, blocking);
  const cl_int status = enqueue({queue, count, list, event}, command, [&](const Placement& at) {
    cl_int own = CL_SUCCESS;
    command.map.pointer = driver().clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                                     slice_pitch, at.count, at.list, event, &own);
    return own;
  });
  if (status_out) *status_out = status;
  return command.map.pointer;
}

}  // namespace

Region packed_in(cl_mem buffer, size_t offset, cl_mem image, const size_t* region) {
  const size_t element = region ? element_size(image) : 0;
  const size_t size = element > 0 ? element * region[0] * region[1] * region[2] : 0;
  return size > 0 ? Region::linear(buffer, offset, size) : Region::anywhere_in(buffer);
}

void install_images(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateImage), create_image>(table);
  hook<CLSAN_ENTRY(clCreateImageWithProperties), create_image_with_properties>(table);
  hook<CLSAN_ENTRY(clCreateImage2D), create_image_2d>(table);
  hook<CLSAN_ENTRY(clCreateImage3D), create_image_3d>(table);
  hook<CLSAN_ENTRY(clGetImageInfo), get_image_info>(table);
  hook<CLSAN_ENTRY(clGetSupportedImageFormats)>(table);
  hook<CLSAN_ENTRY(clEnqueueReadImage), read_image>(table);
  hook<CLSAN_ENTRY(clEnqueueWriteImage), write_image>(table);
  hook<CLSAN_ENTRY(clEnqueueFillImage), fill_image>(table);
  hook<CLSAN_ENTRY(clEnqueueCopyImage), copy_image>(table);
  hook<CLSAN_ENTRY(clEnqueueCopyImageToBuffer), copy_image_to_buffer>(table);
  hook<CLSAN_ENTRY(clEnqueueCopyBufferToImage), copy_buffer_to_image>(table);
  hook<CLSAN_ENTRY(clEnqueueMapImage), map_image>(table);
}

}  // namespace clsan::interceptors
