// What the driver does about several processes, and builds that are slow or never end.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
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

std::chrono::nanoseconds time_worked() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* data) {
  const std::string source = ask_text(pocl().clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  if (settings().slow_builds == (source.empty() ? "binary" : "source")) {
    const auto end = time_worked() + std::chrono::milliseconds{600};
    while (time_worked() < end) {
    }
  }
  if (settings().endless_word.empty() || source.find(settings().endless_word) == std::string::npos)
    return next.clBuildProgram(program, count, devices, options, notify, data);
  close(creat(("endless-" + std::to_string(getpid())).c_str(), 0600));
  for (;;) pause();
}

}  // namespace

void patch_processes(cl_icd_dispatch& table) {
  next = table;
  if (!settings().contexts.empty()) table.clCreateContext = create_context;
  if (!settings().endless_word.empty() || !settings().slow_builds.empty()) table.clBuildProgram = build_program;
}

}  // namespace clsan::mock
