// What the driver does about several processes, and a build that never ends.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

cl_icd_dispatch next;

bool has_context_elsewhere(const std::string& own) {
  for (const auto& entry : std::filesystem::directory_iterator{"."}) {
    const std::string name = entry.path().filename();
    if (name.starts_with("context-") && name != own) return true;
  }
  return false;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  const std::string own = "context-" + std::to_string(getpid());
  if (settings().contexts == "exclusive" && has_context_elsewhere(own)) return refuse(status, CL_INVALID_DEVICE);
  close(creat(own.c_str(), 0600));
  return next.clCreateContext(properties, count, devices, notify, data, status);
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* data) {
  if (ask_text(pocl().clGetProgramInfo, program, CL_PROGRAM_SOURCE).find(settings().endless_word) == std::string::npos)
    return next.clBuildProgram(program, count, devices, options, notify, data);
  close(creat("endless", 0600));
  for (;;) pause();
}

}  // namespace

void patch_processes(cl_icd_dispatch& table) {
  next = table;
  if (!settings().contexts.empty()) table.clCreateContext = create_context;
  if (!settings().endless_word.empty()) table.clBuildProgram = build_program;
}

}  // namespace clsan::mock
