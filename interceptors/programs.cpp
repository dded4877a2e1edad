// Program objects, and which source each binary came from.

#include "interceptors/hook.h"
#include "interceptors/install.h"

namespace clsan::interceptors {
namespace {

using Origin = shadow::Program::Origin;

/// The joined strings if any text follows a null byte, as when the lengths count the terminators. Otherwise empty.
std::string source_past_null_bytes(std::span<const char* const> strings, const size_t* lengths) {
  if (!lengths) return "";
  std::string source;
  for (size_t i = 0; i < strings.size(); ++i) {
    source += lengths[i] == 0 ? std::string_view{strings[i]} : std::string_view{strings[i], lengths[i]};
  }
  return source.find_first_not_of('\0', source.find('\0')) == std::string::npos ? "" : source;
}

cl_program create_with_source(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                              cl_int* status) {
  cl_program handle = tracked(driver().clCreateProgramWithSource(context, count, strings, lengths, status));
  const auto program = shadow::find(handle);
  if (!program) return handle;
  program->origin = Origin::source;
  report::attempt([&] { program->source_past_null_bytes = source_past_null_bytes({strings, count}, lengths); });
  return handle;
}

std::string_view bytes_of(const unsigned char* binary, size_t size) {
  return {reinterpret_cast<const char*>(binary), size};
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* sizes,
                              const unsigned char** binaries, cl_int* statuses, cl_int* status) {
  cl_program handle =
      tracked(driver().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status));
  const auto program = shadow::find(handle);
  if (!program) return handle;
  program->origin = Origin::binary;
  report::attempt([&] {
    for (cl_uint i = 0; i < count; ++i) {
      program->recalled[devices[i]] = compiler::recall_binary(bytes_of(binaries[i], sizes[i]));
    }
  });
  return handle;
}

void remember_binaries(cl_program handle, unsigned char* const* binaries) {
  const auto program = shadow::find(handle);
  if (!program) return;
  const auto devices = query_list<cl_device_id>(driver().clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
  const auto sizes = query_list<size_t>(driver().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (size_t i = 0; i < std::min(devices.size(), sizes.size()); ++i) {
    const auto analysis = binaries[i] && sizes[i] > 0 ? program->analysis(devices[i]) : nullptr;
    if (analysis && analysis->wait().facts) {
      compiler::remember_binary(bytes_of(binaries[i], sizes[i]), analysis->self_contained());
    }
  }
}

cl_int get_program_info(cl_program handle, cl_program_info name, size_t size, void* value, size_t* size_ret) {
  const cl_int status = driver().clGetProgramInfo(handle, name, size, value, size_ret);
  if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value) {
    report::attempt([&] { remember_binaries(handle, static_cast<unsigned char* const*>(value)); });
  }
  return status;
}

}  // namespace

void install_programs(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateProgramWithSource), create_with_source>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithBinary), create_with_binary>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithBuiltInKernels)>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithIL)>(table);
  hook<CLSAN_ENTRY(clRetainProgram), retain<&cl_icd_dispatch::clRetainProgram, cl_program>>(table);
  hook<CLSAN_ENTRY(clReleaseProgram), release<&cl_icd_dispatch::clReleaseProgram, cl_program>>(table);
  hook<CLSAN_ENTRY(clGetProgramInfo), get_program_info>(table);
  hook<CLSAN_ENTRY(clSetProgramReleaseCallback)>(table);
  hook<CLSAN_ENTRY(clSetProgramSpecializationConstant)>(table);
}

}  // namespace clsan::interceptors
