// Extensions. A call through an extension function's pointer bypasses every layer.

#include "interceptors/extensions.h"

#include <fmt/format.h>

#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/watches.h"

namespace clsan::interceptors {
namespace {

using shadow::Sort;

constinit std::atomic<bool> unseen_arguments{false};

/// Stops drawing conclusions from what this function could change behind clsan's back.
void allow_for(std::string_view function) {
  const auto mentions = [&](std::string_view word) { return function.find(word) != std::string_view::npos; };
  const auto unchecked = [&](std::string_view what) {
    report::note({fmt::format("The program looked up {}, which bypasses layers: {}.", function, what)});
  };
  if (function.starts_with("clEnqueue")) {
    launch::counters().unseen_commands = true;
    shadow::lose_track(Sort::event);
    if (mentions("CommandBuffer")) unchecked("kernels in command buffers are not checked");
  } else if (function.starts_with("clSetKernelArg")) {
    unseen_arguments = true;
  } else if (mentions("Alloc")) {
    shadow::lose_track(Sort::svm);
    if (!function.starts_with("clGet")) unchecked("memory from it has no red zones");
  } else if (function.starts_with("clCreate") || function.starts_with("clImport")) {
    if (mentions("CommandBuffer") || mentions("Semaphore") || mentions("Devices") || mentions("Accelerator")) return;
    constexpr std::array<std::pair<std::string_view, Sort>, 4> kSorts{
        {{"Queue", Sort::queue}, {"Program", Sort::program}, {"Event", Sort::event}, {"Sampler", Sort::sampler}}};
    const auto* named = std::ranges::find_if(kSorts, [&](const auto& each) { return mentions(each.first); });
    shadow::lose_track(named == kSorts.end() ? Sort::memory : named->second);
    unchecked("objects from it are not checked");
  }
}

void* handed_out(void* address, const char* function) {
  if (address && function) report::attempt([&] { allow_for(function); });
  return address;
}

void* get_function(const char* name) { return handed_out(driver().clGetExtensionFunctionAddress(name), name); }

void* get_platform_function(cl_platform_id platform, const char* name) {
  return handed_out(driver().clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

}  // namespace

bool arguments_may_be_set_unseen() { return unseen_arguments; }

void install_extensions(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clGetExtensionFunctionAddress), get_function>(table);
  hook<CLSAN_ENTRY(clGetExtensionFunctionAddressForPlatform), get_platform_function>(table);

  hook<CLSAN_ENTRY(clCreateFromGLBuffer)>(table);
  hook<CLSAN_ENTRY(clCreateFromGLTexture)>(table);
  hook<CLSAN_ENTRY(clCreateFromGLTexture2D)>(table);
  hook<CLSAN_ENTRY(clCreateFromGLTexture3D)>(table);
  hook<CLSAN_ENTRY(clCreateFromGLRenderbuffer)>(table);
  hook<CLSAN_ENTRY(clCreateFromEGLImageKHR)>(table);
  hook<CLSAN_ENTRY(clCreateEventFromGLsyncKHR)>(table);
  hook<CLSAN_ENTRY(clCreateEventFromEGLSyncKHR)>(table);
  hook_command<CLSAN_ENTRY(clEnqueueAcquireGLObjects)>(table);
  hook_command<CLSAN_ENTRY(clEnqueueReleaseGLObjects)>(table);
  hook_command<CLSAN_ENTRY(clEnqueueAcquireEGLObjectsKHR)>(table);
  hook_command<CLSAN_ENTRY(clEnqueueReleaseEGLObjectsKHR)>(table);
}

}  // namespace clsan::interceptors
