// Program objects.

#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "programs/binaries.h"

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

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* sizes,
                              const unsigned char** binaries, cl_int* statuses, cl_int* status) {
  cl_program handle =
      tracked(driver().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status));
  const auto program = shadow::find(handle);
  if (!program) return handle;
  program->origin = Origin::binary;
  report::attempt([&] { programs::recall_binaries(*program, {devices, count}, sizes, binaries); });
  return handle;
}

/// Both forms of clCreateProgramWithIL come here.
cl_program create_from_il(Next<cl_program> next, cl_context context, const void* il, size_t length, cl_int* status) {
  cl_program handle = tracked(next(context, il, length, status));
  const auto program = shadow::find(handle);
  if (!program) return handle;
  report::attempt([&] {
    // One byte more than the limit is enough to have it refused.
    program->il = {.source = {static_cast<const char*>(il), std::min(length, compiler::kIlLimit + 1)}, .is_il = true};
    program->origin = Origin::il;
  });
  return handle;
}

cl_program create_with_il(cl_context context, const void* il, size_t length, cl_int* status) {
  return create_from_il({reinterpret_cast<void*>(driver().clCreateProgramWithIL)}, context, il, length, status);
}

cl_int set_specialisation(cl_program handle, cl_uint id, size_t size, const void* value) {
  const cl_int status = driver().clSetProgramSpecializationConstant(handle, id, size, value);
  const auto program = status == CL_SUCCESS && value ? shadow::find(handle) : nullptr;
  if (!program) return status;
  const std::lock_guard lock{program->mutex};
  program->il.specialisations[id].assign(static_cast<const char*>(value), size);
  return status;
}

cl_int get_program_info(cl_program handle, cl_program_info name, size_t size, void* value, size_t* size_ret) {
  const cl_int status = driver().clGetProgramInfo(handle, name, size, value, size_ret);
  const auto program = status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value ? shadow::find(handle) : nullptr;
  if (program)
    report::attempt([&] { programs::remember_binaries(*program, static_cast<unsigned char* const*>(value)); });
  return status;
}

}  // namespace

void install_programs(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateProgramWithSource), create_with_source>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithBinary), create_with_binary>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithBuiltInKernels)>(table);
  hook<CLSAN_ENTRY(clCreateProgramWithIL), create_with_il>(table);
  hook_extension<"clCreateProgramWithILKHR", create_from_il>();
  hook_retain<CLSAN_ENTRY(clRetainProgram), cl_program>(table);
  hook_release<CLSAN_ENTRY(clReleaseProgram), cl_program>(table);
  hook<CLSAN_ENTRY(clGetProgramInfo), get_program_info>(table);
  hook<CLSAN_ENTRY(clSetProgramReleaseCallback)>(table);
  hook<CLSAN_ENTRY(clSetProgramSpecializationConstant), set_specialisation>(table);
}

}  // namespace clsan::interceptors
