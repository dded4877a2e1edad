// Command buffers: their life, their replays and the updates of their launches. recording.h has the design.

#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "interceptors/recording.h"

namespace clsan::interceptors {
namespace {

bool asks_for_simultaneous_use(const cl_ulong* properties) {
  constexpr cl_ulong kFlags = 0x1293;  // CL_COMMAND_BUFFER_FLAGS_KHR
  constexpr cl_ulong kSimultaneousUse = 1;
  for (; properties && properties[0] != 0; properties += 2) {
    if (properties[0] == kFlags) return (properties[1] & kSimultaneousUse) != 0;
  }
  return false;
}

CommandBuffer create_command_buffer(Next<CommandBuffer> next, cl_uint count, const cl_command_queue* queues,
                                    const cl_ulong* properties, cl_int* status) {
  if (const cl_int refusal = refuse_if_any_released(queues, count))
    return failure<OpaqueCommandBuffer>(refusal, status);
  CommandBuffer buffer = next(count, queues, properties, status);
  if (buffer)
    report::attempt([&] { Recording::start(buffer, {queues, count}, asks_for_simultaneous_use(properties)); });
  return buffer;
}

cl_int retain_command_buffer(Next<> next, CommandBuffer buffer) {
  const cl_int status = next(buffer);
  if (status == CL_SUCCESS) Recording::retain(buffer);
  return status;
}

cl_int release_command_buffer(Next<> next, CommandBuffer buffer) {
  const auto recording = Recording::release(buffer);
  return next(buffer);
}

cl_int finalize_command_buffer(Next<> next, CommandBuffer buffer) {
  const cl_int status = next(buffer);
  if (const auto recording = Recording::find(buffer); recording && status == CL_SUCCESS) recording->finalize();
  return status;
}

cl_int enqueue_command_buffer(Next<> next, cl_uint queue_count, const cl_command_queue* queues, CommandBuffer buffer,
                              cl_uint count, const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_if_any_released(queues, queue_count)) return status;
  const bool names_queues = queues && queue_count > 0;
  const auto recording = Recording::find(buffer);
  if (recording && (names_queues || (!queues && queue_count == 0))) {
    if (const auto status = recording->replay({queues, queue_count}, count, list, event)) return *status;
  }

  cl_command_queue queue = names_queues ? queues[0] : recording ? recording->first_queue() : nullptr;
  const cl_int status = enqueue({queue, count, list, event}, {}, [&](const Placement& at) {
    return next(queue_count, queues, buffer, at.count, at.list, event);
  });
  if (status != CL_SUCCESS) return status;
  shadow::visibility().unseen_commands = true;
  report::attempt([&] {
    recording ? recording->report_unchecked_replay()
              : report::gap(report::Gap::command_buffer, {.values = {"it or its queue was created unseen"}});
  });
  return status;
}

cl_int get_command_buffer_info(Next<> next, CommandBuffer buffer, cl_uint name, size_t size, void* value,
                               size_t* size_ret) {
  constexpr cl_uint kState = 0x1297;  // CL_COMMAND_BUFFER_STATE_KHR
  constexpr cl_uint kPending = 2;
  const cl_int status = next(buffer, name, size, value, size_ret);
  const auto recording = status == CL_SUCCESS && name == kState && value ? Recording::find(buffer) : nullptr;
  return recording && recording->poll_pending() ? Answer{size, value, size_ret}.with(kPending) : status;
}

/// cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_exec_info_khr.
struct UpdatedValue {
  cl_uint key;
  size_t size;
  const void* value;
};

/// cl_mutable_dispatch_config_khr.
struct LaunchUpdate {
  MutableCommand command;
  cl_uint argument_count;
  cl_uint pointer_count;
  cl_uint execution_info_count;
  cl_uint dimensions;
  const UpdatedValue* arguments;
  const UpdatedValue* pointers;
  const UpdatedValue* execution_info;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

std::span<const UpdatedValue> listed(const UpdatedValue* values, cl_uint count) { return {values, values ? count : 0}; }

/// Drivers follow whatever they are given as a handle.
cl_int refuse_released_in(const LaunchUpdate& update, const shadow::Signature& signature) {
  for (const auto& [index, size, value] : listed(update.arguments, update.argument_count)) {
    if (index >= signature.parameters.size() || size != sizeof(cl_mem) || !value) continue;
    const shadow::Parameter& parameter = signature.parameters[index];
    if (!parameter.takes_buffer() && parameter.kind != shadow::Parameter::Kind::image) continue;
    if (const cl_int status = refuse_if_any_released(static_cast<const cl_mem*>(value), 1)) return status;
  }
  return CL_SUCCESS;
}

/// False if the launch's own kernel did not take all of it.
bool apply_update(const LaunchUpdate& update, RecordedLaunch& launch) {
  auto* kernel = static_cast<cl_kernel>(launch.kernel().handle);
  bool is_whole = true;
  for (const auto& [index, size, value] : listed(update.arguments, update.argument_count))
    is_whole &= bodies().clSetKernelArg(kernel, index, size, value) == CL_SUCCESS;
  for (const auto& [index, size, pointer] : listed(update.pointers, update.pointer_count))
    is_whole &= bodies().clSetKernelArgSVMPointer(kernel, index, pointer) == CL_SUCCESS;
  for (const auto& [name, size, value] : listed(update.execution_info, update.execution_info_count))
    is_whole &= bodies().clSetKernelExecInfo(kernel, name, size, value) == CL_SUCCESS;
  launch.hold_arguments();

  shadow::Geometry& geometry = launch.geometry;
  if (update.offset) std::copy_n(update.offset, geometry.dimensions, geometry.offset.begin());
  if (update.global) std::copy_n(update.global, geometry.dimensions, geometry.global.begin());
  if (update.local) std::copy_n(update.local, geometry.dimensions, geometry.local.begin());
  geometry.has_local |= update.local != nullptr;
  return is_whole;
}

cl_int update_commands(Next<> next, CommandBuffer buffer, cl_uint count, const cl_uint* types,
                       const LaunchUpdate* const* updates) {
  constexpr cl_uint kLaunchUpdate = 0;  // CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR
  const auto recording = Recording::find(buffer);
  if (!recording || !types || !updates) return next(buffer, count, types, updates);

  cl_int status = CL_SUCCESS;
  for (cl_uint i = 0; i < count && status == CL_SUCCESS; ++i) {
    if (types[i] != kLaunchUpdate || !updates[i]) continue;
    recording->edit(updates[i]->command, [&](const RecordedLaunch& launch) {
      status = refuse_released_in(*updates[i], *launch.kernel().signature);
    });
  }
  if (status == CL_SUCCESS) status = next(buffer, count, types, updates);
  for (cl_uint i = 0; i < count && status == CL_SUCCESS; ++i) {
    bool is_followed = false;
    if (types[i] == kLaunchUpdate && updates[i])
      report::attempt([&] {
        recording->edit(updates[i]->command,
                        [&](RecordedLaunch& launch) { is_followed = apply_update(*updates[i], launch); });
      });
    if (!is_followed) recording->give_up("clsan could not follow an update of it");
  }
  return status;
}

}  // namespace

void install_command_buffers(cl_icd_dispatch& /*table*/) {
  const auto is_known = [](cl_platform_id platform) { return command_buffer_version(platform).has_value(); };
  hook_extension<"clCreateCommandBufferKHR", create_command_buffer>(is_known);
  hook_extension<"clRetainCommandBufferKHR", retain_command_buffer>(is_known);
  hook_extension<"clReleaseCommandBufferKHR", release_command_buffer>(is_known);
  hook_extension<"clFinalizeCommandBufferKHR", finalize_command_buffer>(is_known);
  hook_extension<"clEnqueueCommandBufferKHR", enqueue_command_buffer>(is_known);
  hook_extension<"clGetCommandBufferInfoKHR", get_command_buffer_info>(is_known);
  hook_extension<"clUpdateMutableCommandsKHR", update_commands>([](cl_platform_id platform) {
    return command_buffer_version(platform).value_or(CommandBufferVersion{}).updates_take_arrays;
  });
}

}  // namespace clsan::interceptors
