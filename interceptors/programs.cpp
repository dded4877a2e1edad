// Programs. Each build is asked for argument information, which queries then hide.

#include "interceptors/hook.h"
#include "interceptors/install.h"

namespace clsan::interceptors {
namespace {

constexpr std::string_view kArgumentInfo = "-cl-kernel-arg-info";

using Notify = void(CL_CALLBACK*)(cl_program, void*);

bool asks_for_argument_info(const char* options) {
  return options && std::string_view{options}.find(kArgumentInfo) != std::string_view::npos;
}

// It goes first, where an option that lacks its value cannot swallow it.
std::string with_argument_info(const char* options) {
  if (asks_for_argument_info(options)) return options;
  return std::string{kArgumentInfo} + (options && *options ? std::string{" "} + options : "");
}

void record_options(shadow::Program& program, const char* options) {
  const shadow::Quirks& quirks = program.context->devices[0].quirks;
  program.option_added = !asks_for_argument_info(options);
  program.hide_argument_info = program.option_added && quirks.argument_info_needs_option &&
                               (options || !quirks.argument_info_without_any_options);
  const std::lock_guard lock{program.mutex};
  program.signatures.clear();
}

/// Runs a build or a compilation. Its callback is given the handle, and may use it after the program's last release.
template <typename Build>
cl_int build_with(cl_program handle, const char* options, Notify notify, void* data, Build build) {
  struct Callback {
    std::shared_ptr<shadow::Program> program;
    Notify notify;
    void* data;
    std::atomic<bool> called{false};
  };
  const auto program = shadow::find(handle);
  // While it has kernels the driver refuses, and the old build stays.
  if (!program || program->kernels > 0) return build(options, notify, data);
  record_options(*program, options);
  if (!notify) return build(with_argument_info(options).c_str(), notify, data);

  const auto callback = std::make_shared<Callback>(program, notify, data);
  const Notify relay = [](cl_program same, void* own) {
    Callback& relayed = *static_cast<Callback*>(own);
    relayed.notify(same, relayed.data);
    if (!relayed.called.exchange(true)) let_go(std::shared_ptr{relayed.program});
  };
  hold(*program);
  {
    const std::lock_guard lock{program->mutex};
    program->callbacks.push_back(callback);
  }
  const cl_int status = build(with_argument_info(options).c_str(), relay, callback.get());
  if (status != CL_SUCCESS && !callback->called.exchange(true)) let_go(program);
  return status;
}

cl_int build_program(cl_program handle, cl_uint device_count, const cl_device_id* devices, const char* options,
                     Notify notify, void* data) {
  return build_with(handle, options, notify, data, [&](const char* used, Notify relay, void* relay_data) {
    return driver().clBuildProgram(handle, device_count, devices, used, relay, relay_data);
  });
}

cl_int refuse_released(const cl_program* programs, cl_uint count) {
  for (cl_program program : std::span{programs, programs ? count : 0}) {
    if (const cl_int status = refuse_if_released(shadow::Sort::program, program)) return status;
  }
  return CL_SUCCESS;
}

cl_int compile_program(cl_program handle, cl_uint device_count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** header_names, Notify notify,
                       void* data) {
  if (const cl_int status = refuse_released(headers, header_count)) return status;
  return build_with(handle, options, notify, data, [&](const char* used, Notify relay, void* relay_data) {
    return driver().clCompileProgram(handle, device_count, devices, used, header_count, headers, header_names, relay,
                                     relay_data);
  });
}

/// The callback may get the new program before the call returns it, so whichever comes first records it.
class Link {
 public:
  Link(const char* options, Notify notify, void* data, bool option_added)
      : options_(options ? std::optional<std::string>{options} : std::nullopt),
        notify_(notify),
        data_(data),
        option_added_(option_added) {}

  cl_program recorded(cl_program handle) {
    std::call_once(once_, [&] {
      const auto program = shadow::find(adopted(handle));
      if (program && option_added_) record_options(*program, options_ ? options_->c_str() : nullptr);
    });
    return handle;
  }

  static void CL_CALLBACK relay(cl_program handle, void* own) {
    const std::unique_ptr<std::shared_ptr<Link>> share{static_cast<std::shared_ptr<Link>*>(own)};
    Link& link = **share;
    link.notify_(link.recorded(handle), link.data_);
  }

 private:
  std::optional<std::string> options_;
  Notify notify_;
  void* data_;
  bool option_added_;
  std::once_flag once_;
};

cl_program link_program(cl_context handle, cl_uint device_count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, Notify notify, void* data, cl_int* status) {
  if (const cl_int refusal = refuse_released(inputs, input_count)) return failure<_cl_program>(refusal, status);
  const auto context = shadow::find(handle);
  const bool add_option = context && context->devices[0].quirks.link_needs_argument_info_option;
  const auto link = std::make_shared<Link>(options, notify, data, add_option);
  return link->recorded(driver().clLinkProgram(
      handle, device_count, devices, add_option ? with_argument_info(options).c_str() : options, input_count, inputs,
      notify ? Link::relay : nullptr, notify ? new std::shared_ptr{link} : data, status));
}

cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t size, void* value,
                      size_t* size_ret) {
  const auto program = name == CL_PROGRAM_BUILD_OPTIONS ? shadow::find(handle) : nullptr;
  if (program && program->option_added) {
    std::string options = shadow::query_text(driver().clGetProgramBuildInfo, handle, device, name);
    if (const size_t at = options.find(kArgumentInfo); at != std::string::npos) {
      options.erase(at, kArgumentInfo.size() + 1);
      return Answer{size, value, size_ret}.with_bytes(options.c_str(), options.size() + 1);
    }
  }
  return driver().clGetProgramBuildInfo(handle, device, name, size, value, size_ret);
}

}  // namespace

void install_programs(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateProgramWithSource)>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithBinary)>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithBuiltInKernels)>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithIL)>(table);
  hook<CLSAN_ENTRY(clRetainProgram), retain<&cl_icd_dispatch::clRetainProgram, cl_program>>(table);
  hook<CLSAN_ENTRY(clReleaseProgram), release<&cl_icd_dispatch::clReleaseProgram, cl_program>>(table);
  hook<CLSAN_ENTRY(clBuildProgram), build_program>(table);
  hook<CLSAN_ENTRY(clCompileProgram), compile_program>(table);
  hook<CLSAN_ENTRY(clLinkProgram), link_program>(table);
  hook<CLSAN_ENTRY(clGetProgramInfo)>(table);
  hook<CLSAN_ENTRY(clGetProgramBuildInfo), get_build_info>(table);
  hook<CLSAN_ENTRY(clSetProgramReleaseCallback)>(table);
  hook<CLSAN_ENTRY(clSetProgramSpecializationConstant)>(table);
}

}  // namespace clsan::interceptors
