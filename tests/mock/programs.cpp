// Builds that fail on request, and argument information only for those who asked for it. The generic GPU also has the
// habits of AMD's and Intel's compilers.

#include <algorithm>
#include <optional>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

std::string source_of(cl_program program) { return ask_text(pocl().clGetProgramInfo, program, CL_PROGRAM_SOURCE); }

// AMD compiles all of a source, while CL_PROGRAM_SOURCE stops at a null byte. PoCL stops there in both, so it is given
// white space that no test uses.
constexpr char kInPlaceOfNull = '\f';

cl_program create_with_source(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                              cl_int* status) {
  if (count == 0 || !strings || !lengths || std::count(strings, strings + count, nullptr) > 0) {
    return pocl().clCreateProgramWithSource(context, count, strings, lengths, status);
  }
  std::string source;
  for (cl_uint i = 0; i < count; ++i) source.append(strings[i], lengths[i] ? lengths[i] : std::strlen(strings[i]));
  std::ranges::replace(source, '\0', kInPlaceOfNull);
  const char* text = source.c_str();
  return pocl().clCreateProgramWithSource(context, 1, &text, nullptr, status);
}

cl_int get_program_info(cl_program program, cl_program_info name, size_t capacity, void* value, size_t* size) {
  const std::string source = name == CL_PROGRAM_SOURCE ? source_of(program) : "";
  const size_t end = source.find(kInPlaceOfNull);
  if (end == std::string::npos) return pocl().clGetProgramInfo(program, name, capacity, value, size);
  return Reply{capacity, value, size}.text(source.substr(0, end));
}

bool is_compiled_object(cl_program program) {
  cl_device_id device = nullptr;
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  pocl().clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, nullptr);
  pocl().clGetProgramBuildInfo(program, device, CL_PROGRAM_BINARY_TYPE, sizeof type, &type, nullptr);
  return type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
}

cl_int get_opaque_info(cl_program program, cl_program_info name, size_t capacity, void* value, size_t* size) {
  const cl_int status = pocl().clGetProgramInfo(program, name, capacity, value, size);
  if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || !value || !is_compiled_object(program)) return status;
  size_t length = 0;
  pocl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, nullptr);
  std::fill_n(*static_cast<char**>(value), length, '?');
  return status;
}

// Intel's linker flushes denormals on request. PoCL does so only in a build, so a lone part is built again.
cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id* devices, const char* options,
                        cl_uint part_count, const cl_program* parts, void (*notify)(cl_program, void*), void* data,
                        cl_int* status) {
  if (part_count != 1 || !options || !std::strstr(options, "-cl-denorms-are-zero")) {
    return pocl().clLinkProgram(context, device_count, devices, options, part_count, parts, notify, data, status);
  }
  const std::string source = source_of(parts[0]);
  const char* text = source.c_str();
  cl_program program = pocl().clCreateProgramWithSource(context, 1, &text, nullptr, status);
  const cl_int built = pocl().clBuildProgram(program, device_count, devices, options, notify, data);
  if (status) *status = built;
  return program;
}

std::optional<std::string> marked_if_optimised(const char* options) {
  const std::string given = options ? options : "";
  if (!settings().marks_optimised_builds || given.find("-cl-opt-disable") != std::string::npos) return std::nullopt;
  return given + " -DOPTIMISED";
}

cl_int compile_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** header_names,
                       void (*notify)(cl_program, void*), void* data) {
  cl_uint references = 0;
  pocl().clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references, nullptr);
  if (!settings().nvidia && references > 1) return CL_INVALID_OPERATION;  // As on AMD.
  const auto marked = marked_if_optimised(options);
  return pocl().clCompileProgram(program, device_count, devices, marked ? marked->c_str() : options, header_count,
                                 headers, header_names, notify, data);
}

cl_int build_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* data) {
  const std::string& word = settings().unbuildable_word;
  const std::string source = source_of(program);
  // NVIDIA's assembler rejects the argument information of a kernel that has no parameters.
  const bool breaks_assembler = settings().nvidia && options && std::strstr(options, "-cl-kernel-arg-info") &&
                                source.find("(void)") != std::string::npos;
  const bool needs_missing_atomics =
      !settings().has_64_bit_atomics && source.find("cl_khr_int64_base_atomics : enable") != std::string::npos;
  if (!breaks_assembler && !needs_missing_atomics && (word.empty() || source.find(word) == std::string::npos)) {
    const auto marked = marked_if_optimised(options);
    return pocl().clBuildProgram(program, device_count, devices, marked ? marked->c_str() : options, notify, data);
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
  table.clCompileProgram = compile_program;
  table.clGetKernelArgInfo = get_argument_info;
  if (settings().has_opaque_objects) table.clGetProgramInfo = get_opaque_info;
  if (settings().nvidia) return;
  table.clCreateProgramWithSource = create_with_source;
  table.clGetProgramInfo = get_program_info;
  table.clLinkProgram = link_program;
}

}  // namespace clsan::mock
