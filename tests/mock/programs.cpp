// Builds that fail on request, and argument information only for those who asked for it.

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

std::string source_of(cl_program program) { return ask_text(pocl().clGetProgramInfo, program, CL_PROGRAM_SOURCE); }

cl_int build_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* data) {
  const std::string& word = settings().unbuildable_word;
  const std::string source = source_of(program);
  // NVIDIA's assembler rejects the argument information of a kernel that has no parameters.
  const bool breaks_assembler = settings().nvidia && options && std::strstr(options, "-cl-kernel-arg-info") &&
                                source.find("(void)") != std::string::npos;
  if (!breaks_assembler && (word.empty() || source.find(word) == std::string::npos)) {
    return pocl().clBuildProgram(program, device_count, devices, options, notify, data);
  }
  if (notify) notify(program, data);
  return CL_BUILD_PROGRAM_FAILURE;
}

bool built_without_argument_info(cl_kernel kernel) {
  cl_program program = nullptr;
  cl_device_id device = nullptr;
  if (pocl().clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr) != CL_SUCCESS) return false;
  // A binary keeps whatever information its first build gave it.
  if (source_of(program).empty()) return false;
  pocl().clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, nullptr);
  const std::string options = ask_text(pocl().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
  return options.find("-cl-kernel-arg-info") == std::string::npos;
}

cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity, void* value,
                         size_t* size) {
  if (built_without_argument_info(kernel)) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  return pocl().clGetKernelArgInfo(kernel, index, name, capacity, value, size);
}

}  // namespace

void patch_programs(cl_icd_dispatch& table) {
  table.clBuildProgram = build_program;
  table.clGetKernelArgInfo = get_argument_info;
}

}  // namespace clsan::mock
