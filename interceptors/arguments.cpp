// Setting kernel arguments.

#include "checks/api/arguments.h"
#include "checks/api/use_after_release.h"
#include "interceptors/extension_hook.h"
#include "interceptors/install.h"

namespace clsan::interceptors {
namespace {

using shadow::Argument;
using shadow::ObjectType;
using ParameterKind = shadow::Parameter::Kind;

bool takes_object(const shadow::Parameter& parameter) {
  return parameter.takes_buffer() || parameter.kind == ParameterKind::image ||
         parameter.kind == ParameterKind::sampler || parameter.kind == ParameterKind::pipe;
}

void* handle_in(const void* value) {
  void* handle = nullptr;
  std::memcpy(&handle, value, sizeof handle);
  return handle;
}

/// The memory object or sampler with this handle. A live one comes before a dead one.
std::shared_ptr<shadow::Object> object_with(const void* handle) {
  constexpr std::uintptr_t kLowestAddress = 4096;
  if (reinterpret_cast<std::uintptr_t>(handle) < kLowestAddress) return nullptr;
  auto memory = shadow::look_up(ObjectType::memory, handle);
  if (memory && memory->alive()) return memory;
  auto sampler = shadow::look_up(ObjectType::sampler, handle);
  return sampler && (sampler->alive() || !memory) ? sampler : memory;
}

Argument argument_from(const shadow::Parameter& parameter, size_t size, const void* value,
                       std::shared_ptr<shadow::Object> object) {
  const bool is_value = parameter.kind == ParameterKind::value || parameter.kind == ParameterKind::opaque;
  if (!value) return {.kind = parameter.takes_buffer() ? Argument::Kind::null : Argument::Kind::local, .size = size};
  if (takes_object(parameter) && !handle_in(value)) return {.kind = Argument::Kind::null, .size = size};
  std::string bytes{static_cast<const char*>(value), size};
  if (takes_object(parameter) || (object && !is_value))
    return {Argument::Kind::object, takes_object(parameter) && object, size, std::move(bytes), std::move(object)};
  return {Argument::Kind::value, parameter.kind == ParameterKind::value && parameter.size == size, size,
          std::move(bytes)};
}

void bind(shadow::Kernel& kernel, cl_uint index, Argument argument) {
  if (kernel.arguments->list[index] != argument) kernel.edit_arguments().list[index] = std::move(argument);
}

cl_int refuse_released(const shadow::Kernel& kernel, cl_uint index, const shadow::Object& object) {
  report::submit(
      api::released_argument(shadow::Call::name(), *kernel.signature, index, object, report::Stack::capture()));
  return object.type == ObjectType::svm ? CL_INVALID_ARG_VALUE : invalid(object.type);
}

/// OpenCL 3.1 allows it.
bool takes_empty_local_arguments(const Device& device) {
  return query<cl_version>(driver().clGetDeviceInfo, device.handle, CL_DEVICE_NUMERIC_VERSION) >=
         CL_MAKE_VERSION(3, 1, 0);
}

/// For the few words of an argument, a call of memcmp would cost more than all else that the shortcut does.
[[gnu::always_inline]] inline bool are_equal(const char* first, const char* second, size_t size) {
  size_t at = 0;
  for (; at + 8 <= size; at += 8) {
    if (std::memcmp(first + at, second + at, 8) != 0) return false;
  }
  for (; at < size; ++at) {
    if (first[at] != second[at]) return false;
  }
  return true;
}

/// Whether the argument has this very value already, and passed the checks with it. Most calls in a loop change
/// nothing.
[[gnu::always_inline]] inline bool is_bound_already(const shadow::Kernel& kernel, cl_uint index, size_t size,
                                                    const void* value) {
  if (!value || index >= kernel.arguments->list.size()) return false;
  const Argument& bound = kernel.arguments->list[index];
  if (!bound.fits || bound.range || bound.size != size || (bound.object && !bound.object->alive())) return false;
  return are_equal(bound.bytes.data(), static_cast<const char*>(value), size);
}

/// The shortcut of set_argument(). The driver has the value too, so it is spared the call.
[[gnu::always_inline]] inline bool keeps_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const shadow::Kernel* kernel = shadow::borrow(handle);
  return kernel && !kernel->has_had_refusal && !shadow::visibility().unseen_arguments &&
         is_bound_already(*kernel, index, size, value);
}

cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  shadow::Kernel* kernel = shadow::borrow(handle);
  if (!kernel) kernel = shadow::find(handle).get();
  const auto in_driver = [&] {
    const cl_int status = driver().clSetKernelArg(handle, index, size, value);
    if (kernel && status != CL_SUCCESS) kernel->has_had_refusal = true;
    return status;
  };
  if (!kernel) {
    const cl_int released = first_released(handle);
    return released != CL_SUCCESS ? released : in_driver();
  }
  if (is_bound_already(*kernel, index, size, value)) return in_driver();
  const shadow::Signature& signature = *kernel->signature;
  if (auto refusal = api::argument_index(signature, index)) {
    shadow::report_here(refusal->finding);
    return in_driver();
  }

  const shadow::Parameter& parameter = signature.parameters[index];
  const bool may_be_handle = value && (size == sizeof(cl_mem) || (size > sizeof(cl_mem) && takes_object(parameter)));
  auto object = may_be_handle ? object_with(handle_in(value)) : nullptr;
  if (object && !object->alive()) {
    if (takes_object(parameter)) return refuse_released(*kernel, index, *object);
    object.reset();
  }
  const api::ArgumentValue passed{
      .size = size,
      .has_value = value != nullptr,
      .is_null_handle = may_be_handle && !handle_in(value),
      .object = object.get(),
      .may_be_unseen_object = !shadow::visibility().tracks_all(
          parameter.kind == ParameterKind::sampler ? ObjectType::sampler : ObjectType::memory),
      .may_be_empty = size == 0 && std::ranges::any_of(kernel->program->context->devices, takes_empty_local_arguments)};
  const auto refusal = api::argument_fits(signature, index, passed);
  if (refusal) shadow::report_here(refusal->finding);
  // Drivers follow whatever they are given as a handle, and crash.
  if (refusal && takes_object(parameter)) return refusal->status;

  const cl_int status = in_driver();
  if (status == CL_SUCCESS) {
    bind(*kernel, index, argument_from(parameter, size, value, std::move(object)));
    if (passed.is_null_handle && parameter.takes_buffer())
      api::note_null_argument(api::HandleType::memory, signature, index);
  } else if (!refusal) {
    shadow::report_here(api::argument_refused(signature, index, passed, status));
  }
  return status;
}

Argument svm_argument(const void* pointer, std::shared_ptr<shadow::Memory> memory) {
  const size_t offset = memory ? reinterpret_cast<std::uintptr_t>(pointer) - memory->address : 0;
  return {.kind = pointer ? Argument::Kind::pointer : Argument::Kind::null,
          .size = sizeof pointer,
          .bytes = {reinterpret_cast<const char*>(&pointer), sizeof pointer},
          .object = std::move(memory),
          .offset = offset};
}

cl_int set_pointer(Next<> next, cl_kernel handle, cl_uint index, const void* pointer, bool is_for_usm) {
  const auto kernel = shadow::find(handle);
  if (!kernel) return next(handle, index, pointer);
  if (auto refusal = api::argument_index(*kernel->signature, index)) {
    shadow::report_here(refusal->finding);
    return next(handle, index, pointer);
  }

  const bool shares_all_memory = std::ranges::any_of(kernel->program->context->devices, &Device::shares_all_memory);
  auto memory = shadow::look_up_svm(pointer);
  if (memory && !memory->alive()) {
    // Once the block has left the quarantine, the host's heap may have the address.
    if (memory->reserved_block.expired() && shares_all_memory) {
      memory.reset();
    } else if (!is_for_usm || memory->usm == shadow::Usm::none) {
      return refuse_released(*kernel, index, *memory);
    }
  }
  // USM's function takes any pointer, which is wrong only if the kernel follows it.
  const bool is_shared =
      !pointer || memory || is_for_usm || shares_all_memory || !shadow::visibility().tracks_all(ObjectType::svm);
  if (auto refusal = api::svm_argument_fits(*kernel->signature, index, is_shared))
    shadow::report_here(refusal->finding);

  const cl_int status = next(handle, index, pointer);
  kernel->has_had_refusal |= status != CL_SUCCESS;
  if (status == CL_SUCCESS) bind(*kernel, index, svm_argument(pointer, std::move(memory)));
  if (status == CL_SUCCESS && !pointer) api::note_null_argument(api::HandleType::svm, *kernel->signature, index);
  return status;
}

cl_int set_svm_argument(cl_kernel handle, cl_uint index, const void* pointer) {
  return set_pointer({reinterpret_cast<void*>(driver().clSetKernelArgSVMPointer)}, handle, index, pointer, false);
}

cl_int set_usm_argument(Next<> next, cl_kernel handle, cl_uint index, const void* pointer) {
  return set_pointer(next, handle, index, pointer, true);
}

/// Works out what the execution information lets the kernel reach through stored pointers.
void find_indirect_memory(shadow::Arguments& arguments) {
  constexpr std::array kFlags{std::pair{CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, shadow::Usm::host},
                              std::pair{CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, shadow::Usm::device},
                              std::pair{CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, shadow::Usm::shared}};
  arguments.indirect.clear();
  arguments.reachable.clear();
  for (const auto& [name, bytes] : arguments.execution_info) {
    for (const auto& [flag, kind] : kFlags) {
      if (std::cmp_equal(name, flag) && bytes.find_first_not_of('\0') != std::string::npos)
        arguments.reachable.push_back(kind);
    }
    if (name != CL_KERNEL_EXEC_INFO_SVM_PTRS && name != CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) continue;
    for (size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
      const void* pointer = handle_in(&bytes[at]);
      arguments.indirect.push_back(svm_argument(pointer, shadow::look_up_svm(pointer)));
    }
  }
  if (!arguments.reachable.empty()) shadow::visibility().indirect_usm_access = true;
}

cl_int set_execution_info(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  const cl_int status = driver().clSetKernelExecInfo(handle, name, size, value);
  const auto kernel = shadow::find(handle);
  if (!kernel || status != CL_SUCCESS) return status;
  report::attempt([&] {
    const std::string_view bytes{static_cast<const char*>(value), value ? size : 0};
    const auto& known = kernel->arguments->execution_info;
    // The same pointers may lead to new allocations by now.
    const auto same = kernel->arguments->indirect.empty() ? known.find(name) : known.end();
    if (same != known.end() && same->second == bytes) return;
    shadow::Arguments& arguments = kernel->edit_arguments();
    arguments.execution_info[name] = bytes;
    find_indirect_memory(arguments);
  });
  return status;
}

}  // namespace

void install_arguments(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clSetKernelArg), set_argument, Refuser::body, keeps_argument>(table);
  hook<CLSAN_ENTRY(clSetKernelArgSVMPointer), set_svm_argument>(table);
  hook_extension<"clSetKernelArgMemPointerINTEL", set_usm_argument>();
  hook<CLSAN_ENTRY(clSetKernelExecInfo), set_execution_info>(table);
}

}  // namespace clsan::interceptors
