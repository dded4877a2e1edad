// clsan-builder DRIVER DEVICE_INDEX: has a driver build programs for the layer, beside the program's own builds.
//
// It is three processes. The first ends at once, so that the program has no child that its wait() could meet. The
// second, the supervisor, kills the third, the worker, when the layer hangs up. The socket thus closes only once the
// worker's context is gone.

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "compiler/protocol/builder.h"
#include "compiler/protocol/protocol.h"
#include "driver/dispatch.h"

namespace clsan::compiler {
namespace {

constexpr int kSocket = STDIN_FILENO;
/// A context holds memory of the device, so an idle builder ends.
constexpr int kIdleMilliseconds = 3000;

/// It goes past the loader, which would start every other driver too. Null if there is no such device.
cl_device_id find_device(const char* driver, cl_uint index) {
  void* library = ::dlopen(driver, RTLD_NOW);
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(library ? ::dlsym(library, "clGetExtensionFunctionAddress") : nullptr);
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find ? find("clIcdGetPlatformIDsKHR") : nullptr);
  cl_platform_id platform = nullptr;
  if (!list || list(1, &platform, nullptr) != CL_SUCCESS) return nullptr;
  std::vector<cl_device_id> devices(index + 1);
  functions_of(platform).clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, index + 1, devices.data(), nullptr);
  return devices[index];
}

BuiltProgram build(const BuildRequest& request, cl_context context, cl_device_id device) {
  const cl_icd_dispatch& driver = functions_of(device);
  const std::clock_t start = std::clock();
  const char* source = request.source.c_str();
  const std::size_t length = request.source.size();
  cl_program program = driver.clCreateProgramWithSource(context, 1, &source, &length, nullptr);
  BuiltProgram built;
  if (!program) return built;
  std::size_t size = 0;
  if (driver.clBuildProgram(program, 1, &device, request.options.c_str(), nullptr, nullptr) == CL_SUCCESS &&
      driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) == CL_SUCCESS) {
    built.binary.resize(size);
    std::array<char*, 1> places{built.binary.data()};
    if (driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof places, &places, nullptr) != CL_SUCCESS)
      built.binary.clear();
    built.kernel_names = query_text(driver.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    built.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  driver.clReleaseProgram(program);
  return built;
}

void work(const char* driver, cl_uint index) {
  cl_device_id device = find_device(driver, index);
  cl_context context =
      device ? functions_of(device).clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr) : nullptr;
  if (!context || !send_message(kSocket, query_text(functions_of(device).clGetDeviceInfo, device, CL_DEVICE_NAME)))
    return;
  for (pollfd socket{kSocket, POLLIN}; TEMP_FAILURE_RETRY(::poll(&socket, 1, kIdleMilliseconds)) > 0;) {
    const auto request = receive_message(kSocket);
    if (!request || !send_message(kSocket, encode(build(decode<BuildRequest>(*request), context, device)))) return;
  }
}

/// `lifeline` is a pipe that only the worker holds open.
void supervise(pid_t worker, int lifeline) {
  std::array<pollfd, 2> ends{{{kSocket, POLLRDHUP}, {lifeline, POLLIN}}};
  TEMP_FAILURE_RETRY(::poll(ends.data(), ends.size(), -1));
  ::kill(worker, SIGKILL);
  ::waitpid(worker, nullptr, 0);
}

}  // namespace
}  // namespace clsan::compiler

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("clsan-builder is a helper of clsan's layer, and is not run by hand.\n", stderr);
    return 2;
  }
  if (::fork() != 0) return 0;
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::array<int, 2> lifeline{};
  const pid_t worker = ::pipe(lifeline.data()) == 0 ? ::fork() : -1;
  if (worker == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    clsan::compiler::work(arguments[1], std::strtoul(arguments[2], nullptr, 10));
  } else if (worker > 0) {
    ::close(lifeline[1]);
    clsan::compiler::supervise(worker, lifeline[0]);
  }
  // The driver's own shutdown would only take time.
  ::_exit(0);
}
