// Looking up extension functions, and the hooks of those that only pass objects to and from other APIs.

#include <map>

#include "interceptors/buffers.h"
#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "interceptors/unknown_extensions.h"

namespace clsan::interceptors {
namespace {

std::multimap<std::string_view, ExtensionHook>& extension_hooks() {
  static auto* const instance = new std::multimap<std::string_view, ExtensionHook>;
  return *instance;
}

/// The hooks of the extension functions that have an entry in the dispatch table, by name.
std::map<std::string_view, void*>& dispatched_extensions() {
  static auto* const instance = new std::map<std::string_view, void*>;
  return *instance;
}

template <auto Entry, Name Called, auto Body = nullptr>
void hook_dispatched(cl_icd_dispatch& table) {
  hook<Entry, Called, Body>(table);
  dispatched_extensions()[Called.text] = reinterpret_cast<void*>(table.*Entry);
}

/// Acquires objects from another API, or hands them back.
cl_int pass_objects(Next<> next, cl_command_queue queue, cl_uint object_count, const cl_mem* objects, cl_uint count,
                    const cl_event* list, cl_event* event) {
  return enqueue({queue, count, list, event}, {},
                 [&](const Placement& at) { return next(queue, object_count, objects, at.count, at.list, event); });
}

template <auto Entry>
cl_int pass_objects_to(cl_command_queue queue, cl_uint object_count, const cl_mem* objects, cl_uint count,
                       const cl_event* list, cl_event* event) {
  return pass_objects({reinterpret_cast<void*>(driver().*Entry)}, queue, object_count, objects, count, list, event);
}

/// For a look-up that names no platform. Null if none has this function.
cl_platform_id platform_with(const char* name, const void* address) {
  for (cl_platform_id platform : all_platforms()) {
    if (driver().clGetExtensionFunctionAddressForPlatform(platform, name) == address) return platform;
  }
  return nullptr;
}

void* hook_for(cl_platform_id platform, const char* name, void* address) {
  for (auto [each, end] = extension_hooks().equal_range(name); each != end; ++each) {
    const ExtensionHook& known = each->second;
    if (known.suits && !platform) platform = platform_with(name, address);
    if (!known.suits || (platform && known.suits(platform))) return known.wrap(address);
  }
  return nullptr;
}

void* handed_out(cl_platform_id platform, const char* name, void* address) {
  if (!address || !name) return address;
  // For some of these a loader gives its own entry point, which leads to the hook, and for others the driver's.
  if (const auto own = dispatched_extensions().find(name); own != dispatched_extensions().end()) return own->second;
  void* hooked = hook_for(platform, name, address);
  keep_buffers_usable_by(name, hooked != nullptr);
  return hooked ? hooked : watch_unknown_function(name, address);
}

void* get_function(const char* name) { return handed_out(nullptr, name, driver().clGetExtensionFunctionAddress(name)); }

void* get_platform_function(cl_platform_id platform, const char* name) {
  return handed_out(platform, name, driver().clGetExtensionFunctionAddressForPlatform(platform, name));
}

}  // namespace

void add_extension_hook(std::string_view name, ExtensionHook hook) { extension_hooks().emplace(name, hook); }

void install_extensions(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clGetExtensionFunctionAddress), get_function>(table);
  hook<CLSAN_ENTRY(clGetExtensionFunctionAddressForPlatform), get_platform_function>(table);

  hook_dispatched<CLSAN_ENTRY(clCreateFromGLBuffer)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateFromGLTexture)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateFromGLTexture2D)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateFromGLTexture3D)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateFromGLRenderbuffer)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateFromEGLImageKHR)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateEventFromGLsyncKHR)>(table);
  hook_dispatched<CLSAN_ENTRY(clCreateEventFromEGLSyncKHR)>(table);
  hook_dispatched<CLSAN_ENTRY(clEnqueueAcquireGLObjects), pass_objects_to<&cl_icd_dispatch::clEnqueueAcquireGLObjects>>(
      table);
  hook_dispatched<CLSAN_ENTRY(clEnqueueReleaseGLObjects), pass_objects_to<&cl_icd_dispatch::clEnqueueReleaseGLObjects>>(
      table);
  hook_dispatched<CLSAN_ENTRY(clEnqueueAcquireEGLObjectsKHR),
                  pass_objects_to<&cl_icd_dispatch::clEnqueueAcquireEGLObjectsKHR>>(table);
  hook_dispatched<CLSAN_ENTRY(clEnqueueReleaseEGLObjectsKHR),
                  pass_objects_to<&cl_icd_dispatch::clEnqueueReleaseEGLObjectsKHR>>(table);
  hook_extension<"clEnqueueAcquireExternalMemObjectsKHR", pass_objects>();
  hook_extension<"clEnqueueReleaseExternalMemObjectsKHR", pass_objects>();
}

}  // namespace clsan::interceptors
