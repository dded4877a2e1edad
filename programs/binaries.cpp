#include "programs/binaries.h"

namespace clsan::programs {
namespace {

std::string_view bytes_of(const unsigned char* binary, size_t size) {
  return {reinterpret_cast<const char*>(binary), size};
}

}  // namespace

void remember_binaries(const shadow::Program& program, unsigned char* const* binaries) {
  auto* handle = static_cast<cl_program>(program.handle);
  const auto devices = query_list<cl_device_id>(driver().clGetProgramInfo, handle, CL_PROGRAM_DEVICES);
  const auto sizes = query_list<size_t>(driver().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (size_t i = 0; i < std::min(devices.size(), sizes.size()); ++i) {
    const auto analysis = binaries[i] && sizes[i] > 0 ? program.analysis(devices[i]) : nullptr;
    if (analysis && analysis->wait().facts) {
      compiler::remember_binary(bytes_of(binaries[i], sizes[i]), analysis->self_contained());
    }
  }
}

void recall_binaries(shadow::Program& program, std::span<const cl_device_id> devices, const size_t* sizes,
                     const unsigned char** binaries) {
  for (size_t i = 0; i < devices.size(); ++i)
    program.recalled[devices[i]] = compiler::recall_binary(bytes_of(binaries[i], sizes[i]));
}

}  // namespace clsan::programs
