// Native kernels. The driver runs one on its own thread, so clsan treats it as a callback.

#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/callbacks.h"

namespace clsan::interceptors {
namespace {

using NativeKernel = void(CL_CALLBACK*)(void*);

/// Goes in front of the program's arguments, which the driver copies. Its size keeps them aligned for any vector.
struct Header {
  NativeKernel function;
  bool has_arguments;
};
constexpr size_t kHeaderSize = 128;

void CL_CALLBACK run_as_callback(void* block) {
  const CallbackScope scope;
  Header header{};
  std::memcpy(&header, block, sizeof header);
  header.function(header.has_arguments ? static_cast<std::byte*>(block) + kHeaderSize : nullptr);
}

cl_int enqueue_native(cl_command_queue queue, NativeKernel function, void* block, size_t block_size,
                      cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint count,
                      const cl_event* list, cl_event* event) {
  std::vector<cl_mem> rebased(buffers, buffers + (buffers ? buffer_count : 0));
  std::vector<shadow::Effect> effects;
  for (cl_mem& buffer : rebased) {
    if (const cl_int status = refuse_if_released(shadow::ObjectType::memory, buffer)) return status;
    const auto& memory = effects.emplace_back(shadow::Effect{Region::anywhere_in(buffer)}).region.memory;
    if (!memory || !memory->needs_rebasing()) continue;
    if (cl_mem alias = memory->alias()) buffer = alias;
  }
  const auto pass_on = [&] {
    return enqueue({queue, count, list, event}, {.type = CommandType::host_function, .effects = effects},
                   [&](const Placement& at) {
                     return driver().clEnqueueNativeKernel(queue, function, block, block_size, buffer_count,
                                                           rebased.empty() ? buffers : rebased.data(), places, at.count,
                                                           at.list, event);
                   });
  };
  const bool is_well_formed = function && (block != nullptr) == (block_size > 0) && (block || buffer_count == 0) &&
                              (places != nullptr) == (buffer_count > 0);
  if (!is_well_formed) return pass_on();

  if (const auto record = shadow::find(queue)) launch::prepare_for_callbacks(*record->context);
  const Header header{function, block != nullptr};
  std::vector<std::byte> longer(kHeaderSize + block_size);
  std::memcpy(longer.data(), &header, sizeof header);
  std::byte* const arguments = longer.data() + kHeaderSize;
  std::copy_n(static_cast<const std::byte*>(block), block_size, arguments);
  std::vector<const void*> moved;
  for (const void* place : std::span{places, buffer_count})
    moved.push_back(arguments + (static_cast<const std::byte*>(place) - static_cast<const std::byte*>(block)));
  function = run_as_callback;
  block = longer.data();
  block_size = longer.size();
  places = moved.empty() ? nullptr : moved.data();
  return pass_on();
}

}  // namespace

void install_native_kernels(cl_icd_dispatch& table) { hook<CLSAN_ENTRY(clEnqueueNativeKernel), enqueue_native>(table); }

}  // namespace clsan::interceptors
