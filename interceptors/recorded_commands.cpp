// Recording commands in a command buffer. recording.h has the design.

#include "checks/api/launch.h"
#include "checks/api/transfer_check.h"
#include "interceptors/extension_hook.h"
#include "interceptors/images.h"
#include "interceptors/install.h"
#include "interceptors/launches.h"
#include "interceptors/recording.h"

namespace clsan::interceptors {
namespace {

/// Adds what `make` gives to clsan's copy, if the driver has accepted the command.
template <typename Make>
cl_int add_if_accepted(cl_int status, const RecordingPlace& place, Make make) {
  const auto recording = status == CL_SUCCESS ? Recording::find(place.buffer) : nullptr;
  try {
    if (recording) recording->add(place, make());
  } catch (const std::exception& reason) {
    recording->give_up(reason.what());
  }
  return status;
}

/// `replay` enqueues the same command. It has to own all that it uses, apart from the memory of the effects.
cl_int record_transfer(const RecordingPlace& place, std::span<const shadow::Effect> effects,
                       const std::function<cl_int()>& in_driver, std::function<cl_int(const Placement&)> replay) {
  if (const cl_int refusal = api::refuse_out_of_bounds(transfer(effects))) return refusal;
  return add_if_accepted(in_driver(), place, [&] {
    RecordedCommand command{.enqueue = std::move(replay)};
    for (const auto& [region, access] : effects) {
      if (region.memory && region.memory->type == shadow::ObjectType::svm) command.svm.push_back(region.memory);
      command.holds.push_back(hold(region.memory));
    }
    return command;
  });
}

/// Empty for a pattern that the driver will refuse.
std::string copy_of_pattern(const void* pattern, size_t size) {
  return pattern && size <= sizeof(cl_long16) ? std::string{static_cast<const char*>(pattern), size} : "";
}

size_t colour_size_of(cl_mem image) {
  const auto format =
      image ? query<cl_image_format>(driver().clGetImageInfo, image, CL_IMAGE_FORMAT) : cl_image_format{};
  return format.image_channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
}

cl_int record_launch(Next<> next, CommandBuffer buffer, RecordedQueue queue, const void* properties,
                     cl_kernel kernel_handle, cl_uint dimensions, const size_t* offset, const size_t* global,
                     const size_t* local, cl_uint count, const SyncPoint* list, SyncPoint* point,
                     MutableCommand* handle) {
  const auto kernel = shadow::find(kernel_handle);
  if (const cl_int refusal = kernel ? api::refuse_released_arguments(*kernel) : CL_SUCCESS) return refusal;
  const shadow::Geometry geometry = geometry_of(dimensions, offset, global, local);
  const cl_int status =
      next(buffer, queue, properties, kernel_handle, dimensions, offset, global, local, count, list, point, handle);
  if (const auto recording = kernel && status != CL_SUCCESS ? Recording::find(buffer) : nullptr)
    report::attempt(
        [&] { api::report_refused_launch(*kernel, geometry, shadow::find(recording->first_queue())->device, status); });
  return add_if_accepted(status, {buffer, queue, count, list, point, handle},
                         [&] { return RecordedCommand{.launch = std::make_unique<RecordedLaunch>(kernel, geometry)}; });
}

/// The other commands, whose third parameter is a list of properties in some versions and missing in others.
template <typename... Properties>
struct Recorders {
  static cl_int barrier(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties, cl_uint count,
                        const SyncPoint* list, SyncPoint* point, MutableCommand* handle) {
    return add_if_accepted(next(buffer, queue, properties..., count, list, point, handle),
                           {buffer, queue, count, list, point, handle}, [] { return RecordedCommand{}; });
  }

  static cl_int copy(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties, cl_mem from,
                     cl_mem to, size_t from_offset, size_t to_offset, size_t size, cl_uint count, const SyncPoint* list,
                     SyncPoint* point, MutableCommand* handle) {
    const std::array effects{reads(Region::linear(from, from_offset, size)),
                             writes(Region::linear(to, to_offset, size))};
    const auto in_driver = [&] {
      return next(buffer, queue, properties..., from, to, from_offset, to_offset, size, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver, [=](const Placement& at) {
      return bodies().clEnqueueCopyBuffer(at.queue, from, to, from_offset, to_offset, size, at.count, at.list,
                                          at.event);
    });
  }

  static cl_int copy_rectangle(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties,
                               cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                               const size_t* region, size_t from_row_pitch, size_t from_slice_pitch,
                               size_t to_row_pitch, size_t to_slice_pitch, cl_uint count, const SyncPoint* list,
                               SyncPoint* point, MutableCommand* handle) {
    const std::array effects{reads(Region::rectangular(from, from_origin, region, from_row_pitch, from_slice_pitch)),
                             writes(Region::rectangular(to, to_origin, region, to_row_pitch, to_slice_pitch))};
    const shadow::Rectangle source = effects[0].region.box;
    const shadow::Rectangle target = effects[1].region.box;
    const auto in_driver = [&] {
      shadow::Triple from_at = source.origin;
      shadow::Triple to_at = target.origin;
      return next(buffer, queue, properties..., shadow::rebase_origin(from, from_at), shadow::rebase_origin(to, to_at),
                  from_origin ? from_at.data() : nullptr, to_origin ? to_at.data() : nullptr, region, from_row_pitch,
                  from_slice_pitch, to_row_pitch, to_slice_pitch, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver, [=](const Placement& at) {
      return bodies().clEnqueueCopyBufferRect(at.queue, from, to, source.origin.data(), target.origin.data(),
                                              source.region.data(), from_row_pitch, from_slice_pitch, to_row_pitch,
                                              to_slice_pitch, at.count, at.list, at.event);
    });
  }

  static cl_int copy_buffer_to_image(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties,
                                     cl_mem from, cl_mem image, size_t offset, const size_t* origin,
                                     const size_t* region, cl_uint count, const SyncPoint* list, SyncPoint* point,
                                     MutableCommand* handle) {
    const std::array effects{reads(packed_in(from, offset, image, region)),
                             writes(Region::of_image(image, origin, region))};
    const auto in_driver = [&] {
      const shadow::Rebased source = shadow::rebase(from, offset);
      return next(buffer, queue, properties..., source.buffer, image, source.offset, origin, region, count, list, point,
                  handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver,
                           [=, box = effects[1].region.box](const Placement& at) {
                             return bodies().clEnqueueCopyBufferToImage(at.queue, from, image, offset,
                                                                        box.origin.data(), box.region.data(), at.count,
                                                                        at.list, at.event);
                           });
  }

  static cl_int copy_image_to_buffer(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties,
                                     cl_mem image, cl_mem to, const size_t* origin, const size_t* region, size_t offset,
                                     cl_uint count, const SyncPoint* list, SyncPoint* point, MutableCommand* handle) {
    const std::array effects{reads(Region::of_image(image, origin, region)),
                             writes(packed_in(to, offset, image, region))};
    const auto in_driver = [&] {
      const shadow::Rebased target = shadow::rebase(to, offset);
      return next(buffer, queue, properties..., image, target.buffer, origin, region, target.offset, count, list, point,
                  handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver,
                           [=, box = effects[0].region.box](const Placement& at) {
                             return bodies().clEnqueueCopyImageToBuffer(at.queue, image, to, box.origin.data(),
                                                                        box.region.data(), offset, at.count, at.list,
                                                                        at.event);
                           });
  }

  static cl_int copy_image(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties,
                           cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                           const size_t* region, cl_uint count, const SyncPoint* list, SyncPoint* point,
                           MutableCommand* handle) {
    const std::array effects{reads(Region::of_image(from, from_origin, region)),
                             writes(Region::of_image(to, to_origin, region))};
    const shadow::Rectangle source = effects[0].region.box;
    const shadow::Rectangle target = effects[1].region.box;
    const auto in_driver = [&] {
      return next(buffer, queue, properties..., from, to, from_origin, to_origin, region, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver, [=](const Placement& at) {
      return bodies().clEnqueueCopyImage(at.queue, from, to, source.origin.data(), target.origin.data(),
                                         source.region.data(), at.count, at.list, at.event);
    });
  }

  static cl_int fill(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties, cl_mem to,
                     const void* pattern, size_t pattern_size, size_t offset, size_t size, cl_uint count,
                     const SyncPoint* list, SyncPoint* point, MutableCommand* handle) {
    const std::array effects{writes(Region::linear(to, offset, size))};
    const auto in_driver = [&] {
      return next(buffer, queue, properties..., to, pattern, pattern_size, offset, size, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver,
                           [=, bytes = copy_of_pattern(pattern, pattern_size)](const Placement& at) {
                             return bodies().clEnqueueFillBuffer(at.queue, to, bytes.data(), bytes.size(), offset, size,
                                                                 at.count, at.list, at.event);
                           });
  }

  static cl_int fill_image(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties,
                           cl_mem image, const void* colour, const size_t* origin, const size_t* region, cl_uint count,
                           const SyncPoint* list, SyncPoint* point, MutableCommand* handle) {
    const std::array effects{writes(Region::of_image(image, origin, region))};
    cl_uint4 own_colour{};
    if (colour) std::memcpy(&own_colour, colour, colour_size_of(image));
    const auto in_driver = [&] {
      return next(buffer, queue, properties..., image, colour, origin, region, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver,
                           [=, box = effects[0].region.box](const Placement& at) {
                             return bodies().clEnqueueFillImage(at.queue, image, &own_colour, box.origin.data(),
                                                                box.region.data(), at.count, at.list, at.event);
                           });
  }

  static cl_int copy_svm(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties, void* to,
                         const void* from, size_t size, cl_uint count, const SyncPoint* list, SyncPoint* point,
                         MutableCommand* handle) {
    const std::array effects{reads(Region::at(from, size)), writes(Region::at(to, size))};
    const auto in_driver = [&] {
      return next(buffer, queue, properties..., to, from, size, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver, [=](const Placement& at) {
      return bodies().clEnqueueSVMMemcpy(at.queue, CL_FALSE, to, from, size, at.count, at.list, at.event);
    });
  }

  static cl_int fill_svm(Next<> next, CommandBuffer buffer, RecordedQueue queue, Properties... properties, void* to,
                         const void* pattern, size_t pattern_size, size_t size, cl_uint count, const SyncPoint* list,
                         SyncPoint* point, MutableCommand* handle) {
    const std::array effects{writes(Region::at(to, size))};
    const auto in_driver = [&] {
      return next(buffer, queue, properties..., to, pattern, pattern_size, size, count, list, point, handle);
    };
    return record_transfer({buffer, queue, count, list, point, handle}, effects, in_driver,
                           [=, bytes = copy_of_pattern(pattern, pattern_size)](const Placement& at) {
                             return bodies().clEnqueueSVMMemFill(at.queue, to, bytes.data(), bytes.size(), size,
                                                                 at.count, at.list, at.event);
                           });
  }

  static bool suits(cl_platform_id platform) {
    const auto version = command_buffer_version(platform);
    return version && version->commands_take_properties == (sizeof...(Properties) > 0);
  }

  static void install() {
    hook_extension<"clCommandNDRangeKernelKHR", record_launch>(suits);
    hook_extension<"clCommandBarrierWithWaitListKHR", barrier>(suits);
    hook_extension<"clCommandCopyBufferKHR", copy>(suits);
    hook_extension<"clCommandCopyBufferRectKHR", copy_rectangle>(suits);
    hook_extension<"clCommandCopyBufferToImageKHR", copy_buffer_to_image>(suits);
    hook_extension<"clCommandCopyImageToBufferKHR", copy_image_to_buffer>(suits);
    hook_extension<"clCommandCopyImageKHR", copy_image>(suits);
    hook_extension<"clCommandFillBufferKHR", fill>(suits);
    hook_extension<"clCommandFillImageKHR", fill_image>(suits);
    hook_extension<"clCommandSVMMemcpyKHR", copy_svm>(suits);
    hook_extension<"clCommandSVMMemFillKHR", fill_svm>(suits);
  }
};

}  // namespace

void install_recorded_commands(cl_icd_dispatch& /*table*/) {
  Recorders<>::install();
  Recorders<const cl_ulong*>::install();
}

}  // namespace clsan::interceptors
