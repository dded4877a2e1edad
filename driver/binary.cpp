#include "driver/binary.h"

#include <algorithm>

#include "driver/dispatch.h"

namespace clsan {

std::string binary_of(cl_program program, cl_device_id device) {
  const auto devices = query_list<cl_device_id>(driver().clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = query_list<size_t>(driver().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const auto ours = static_cast<size_t>(std::ranges::find(devices, device) - devices.begin());
  if (ours >= sizes.size()) return {};
  std::string binary(sizes[ours], '\0');
  std::vector<char*> places(sizes.size());
  places[ours] = binary.data();
  const cl_int status =
      driver().clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr);
  return status == CL_SUCCESS ? binary : "";
}

}  // namespace clsan
