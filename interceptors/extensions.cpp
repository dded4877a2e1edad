// Extensions. A call through an extension function's pointer bypasses every layer.

#include "interceptors/extensions.h"

#include <fmt/format.h>

#include <map>

#include "interceptors/arguments.h"
#include "interceptors/buffers.h"
#include "interceptors/command_buffers.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

using shadow::ObjectType;

constinit std::atomic<bool> unseen_arguments{false};

/// The hooks of the extension functions that have an entry in the dispatch table, by name.
std::map<std::string_view, void*>& hooked_extensions() {
  static auto* const instance = new std::map<std::string_view, void*>;
  return *instance;
}

template <auto Entry, Name Called, bool IsCommand = false>
void hook_extension(cl_icd_dispatch& table) {
  if constexpr (IsCommand) {
    hook_command<Entry, Called>(table);
  } else {
    hook<Entry, Called>(table);
  }
  hooked_extensions()[Called.text] = reinterpret_cast<void*>(table.*Entry);
}

/// Stops drawing conclusions from what this function could change behind clsan's back.
void allow_for(std::string_view function) {
  keep_buffers_usable_by(function);
  const auto mentions = [&](std::string_view word) { return function.find(word) != std::string_view::npos; };
  const auto unchecked = [&](std::string_view what) {
    report::note({fmt::format("The program looked up {}, which bypasses layers: {}.", function, what)});
  };
  if (mentions("GlobalVariable") && config::current().mode != config::Mode::fast) {
    shadow::visibility().unseen_launches = true;
    unchecked("it does not reach the program-scope variables of twins that have already run; --mode=fast has no twins");
  }
  if (function.starts_with("clEnqueue")) {
    shadow::visibility().unseen_commands = true;
    shadow::visibility().lose_track(ObjectType::event);
  } else if (function.starts_with("clSetKernelArg")) {
    unseen_arguments = true;
    shadow::visibility().unseen_launches = true;
  } else if (mentions("Alloc")) {
    shadow::visibility().lose_track(ObjectType::svm);
    if (!function.starts_with("clGet")) unchecked("memory from it has no red zones");
  } else if (function.starts_with("clCreate") || function.starts_with("clImport")) {
    if (mentions("CommandBuffer") || mentions("Semaphore") || mentions("Devices") || mentions("Accelerator")) return;
    constexpr std::array<std::pair<std::string_view, ObjectType>, 4> kObjectTypes{{{"Queue", ObjectType::queue},
                                                                                   {"Program", ObjectType::program},
                                                                                   {"Event", ObjectType::event},
                                                                                   {"Sampler", ObjectType::sampler}}};
    const auto* named = std::ranges::find_if(kObjectTypes, [&](const auto& each) { return mentions(each.first); });
    shadow::visibility().lose_track(named == kObjectTypes.end() ? ObjectType::memory : named->second);
    unchecked("objects from it are not checked");
  }
}

void* handed_out(void* address, const char* function) {
  if (!address || !function) return address;
  // For some of these a loader gives its own entry point, which leads to the hook, and for others the driver's.
  if (const auto own = hooked_extensions().find(function); own != hooked_extensions().end()) return own->second;
  if (void* wrapper = follow_arguments(function, address)) return wrapper;
  report::attempt([&] { allow_for(function); });
  return follow_command_buffers(function, address);
}

void* get_function(const char* name) { return handed_out(driver().clGetExtensionFunctionAddress(name), name); }

void* get_platform_function(cl_platform_id platform, const char* name) {
  return handed_out(driver().clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

}  // namespace

bool shadow::visibility().unseen_arguments { return unseen_arguments; }

void install_extensions(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clGetExtensionFunctionAddress), get_function>(table);
  hook<CLSAN_ENTRY(clGetExtensionFunctionAddressForPlatform), get_platform_function>(table);

  hook_extension<CLSAN_ENTRY(clCreateFromGLBuffer)>(table);
  hook_extension<CLSAN_ENTRY(clCreateFromGLTexture)>(table);
  hook_extension<CLSAN_ENTRY(clCreateFromGLTexture2D)>(table);
  hook_extension<CLSAN_ENTRY(clCreateFromGLTexture3D)>(table);
  hook_extension<CLSAN_ENTRY(clCreateFromGLRenderbuffer)>(table);
  hook_extension<CLSAN_ENTRY(clCreateFromEGLImageKHR)>(table);
  hook_extension<CLSAN_ENTRY(clCreateEventFromGLsyncKHR)>(table);
  hook_extension<CLSAN_ENTRY(clCreateEventFromEGLSyncKHR)>(table);
  hook_extension<CLSAN_ENTRY(clEnqueueAcquireGLObjects), true>(table);
  hook_extension<CLSAN_ENTRY(clEnqueueReleaseGLObjects), true>(table);
  hook_extension<CLSAN_ENTRY(clEnqueueAcquireEGLObjectsKHR), true>(table);
  hook_extension<CLSAN_ENTRY(clEnqueueReleaseEGLObjectsKHR), true>(table);
}

}  // namespace clsan::interceptors
