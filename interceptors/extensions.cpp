// Extensions. A call through an extension function's pointer bypasses every layer.

#include <fnmatch.h>

#include <map>

#include "interceptors/arguments.h"
#include "interceptors/buffers.h"
#include "interceptors/command_buffers.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"

namespace clsan::interceptors {
namespace {

using shadow::ObjectType;

/// What a function can do behind clsan's back.
enum class Reach : std::uint8_t {
  nothing,
  enqueues,
  sets_arguments,
  records_launches,
  reaches_variables,  ///< Those of a program's scope.
  allocates,
  knows_allocations,  ///< It only answers questions, but a program that asks them has memory that clsan did not see.
  creates,
};

struct Function {
  const char* name;
  Reach reach;
  ObjectType created = ObjectType::memory;
};

/// A function has a row for each thing that it can do.
constexpr auto kKnownFunctions = std::to_array<Function>({
    {"clCommandNDRangeKernelKHR", Reach::records_launches},
    {"clCreateAcceleratorINTEL", Reach::nothing},
    {"clCreateBufferNV", Reach::creates},
    {"clCreateBufferWithPropertiesINTEL", Reach::creates},
    {"clCreateCommandBufferKHR", Reach::nothing},
    {"clCreateCommandQueueWithPropertiesAPPLE", Reach::creates, ObjectType::queue},
    {"clCreateCommandQueueWithPropertiesKHR", Reach::creates, ObjectType::queue},
    {"clCreatePerfCountersCommandQueueINTEL", Reach::creates, ObjectType::queue},
    {"clCreateProgramWithILKHR", Reach::creates, ObjectType::program},
    {"clCreateSemaphoreWithPropertiesKHR", Reach::nothing},
    {"clCreateSubDevicesEXT", Reach::nothing},
    {"clDeviceMemAllocINTEL", Reach::allocates},
    {"clEnqueueCommandBufferKHR", Reach::enqueues},
    {"clEnqueueReadGlobalVariableINTEL", Reach::enqueues},
    {"clEnqueueReadGlobalVariableINTEL", Reach::reaches_variables},
    {"clEnqueueWriteGlobalVariableINTEL", Reach::enqueues},
    {"clEnqueueWriteGlobalVariableINTEL", Reach::reaches_variables},
    {"clGetDeviceGlobalVariablePointerINTEL", Reach::reaches_variables},
    {"clGetMemAllocInfoINTEL", Reach::knows_allocations},
    {"clHostMemAllocINTEL", Reach::allocates},
    {"clImportMemoryARM", Reach::creates},
    {"clSetKernelArgMemPointerINTEL", Reach::sets_arguments},
    {"clSetKernelArgSVMPointerARM", Reach::sets_arguments},
    {"clSharedMemAllocINTEL", Reach::allocates},
    {"clSVMAllocARM", Reach::allocates},
    {"clSVMAllocWithPropertiesKHR", Reach::allocates},
});

/// For a function that is not known, the first glob that matches its name counts. Those that enqueue all begin alike,
/// so the table above lists few of them.
constexpr auto kPatterns = std::to_array<Function>({
    {"clEnqueue*", Reach::enqueues},
    {"clSetKernelArg*", Reach::sets_arguments},
    {"*GlobalVariable*", Reach::reaches_variables},
    {"clGet*Alloc*", Reach::knows_allocations},
    {"*Alloc*", Reach::allocates},
    {"clCreate*Queue*", Reach::creates, ObjectType::queue},
    {"clCreate*Program*", Reach::creates, ObjectType::program},
    {"clCreate*Event*", Reach::creates, ObjectType::event},
    {"clCreate*Sampler*", Reach::creates, ObjectType::sampler},
    {"clCreate*", Reach::creates},
    {"clImport*", Reach::creates},
});

/// The hooks of the extension functions that have an entry in the dispatch table, by name.
std::map<std::string_view, void*>& hooked_extensions() {
  static auto* const instance = new std::map<std::string_view, void*>;
  return *instance;
}

template <auto Entry, Name Called, auto Body = nullptr>
void hook_extension(cl_icd_dispatch& table) {
  hook<Entry, Called, Body>(table);
  hooked_extensions()[Called.text] = reinterpret_cast<void*>(table.*Entry);
}

/// Acquires objects from OpenGL or EGL, or hands them back.
template <auto Entry>
cl_int pass_objects(cl_command_queue queue, cl_uint object_count, const cl_mem* objects, cl_uint count,
                    const cl_event* list, cl_event* event) {
  return enqueue({queue, count, list, event}, {}, [&](const Placement& at) {
    return (driver().*Entry)(queue, object_count, objects, at.count, at.list, event);
  });
}

/// Stops drawing conclusions from what this function could change behind clsan's back.
void allow_for(std::string_view name, const Function& function) {
  shadow::Visibility& visibility = shadow::visibility();
  const auto unchecked = [&](const char* what) {
    report::gap(report::Gap::extension_function, {.values = {std::string{name}, what}});
  };
  switch (function.reach) {
    case Reach::nothing:
      return;
    case Reach::enqueues:
      visibility.unseen_commands = true;
      return visibility.lose_track(ObjectType::event);
    case Reach::sets_arguments:
      visibility.unseen_arguments = visibility.unseen_launches = true;
      return;
    case Reach::records_launches:
      visibility.unseen_launches = true;
      return;
    case Reach::reaches_variables:
      visibility.unseen_launches = true;
      if (launch::uses_twins(config::current()))
        unchecked(
            "it does not reach the program-scope variables of twins that have already run; --mode=fast has no twins");
      return;
    case Reach::allocates:
      visibility.lose_track(ObjectType::svm);
      return unchecked("memory from it has no red zones");
    case Reach::knows_allocations:
      return visibility.lose_track(ObjectType::svm);
    case Reach::creates:
      visibility.lose_track(function.created);
      return unchecked("objects from it are not checked");
  }
}

void allow_for(const char* name) {
  keep_buffers_usable_by(name);
  bool is_known = false;
  for (const Function& row : kKnownFunctions) {
    if (std::string_view{row.name} != name) continue;
    allow_for(name, row);
    is_known = true;
  }
  const auto matches = [&](const Function& row) { return fnmatch(row.name, name, 0) == 0; };
  const auto* like = std::ranges::find_if(kPatterns, matches);
  if (!is_known && like != kPatterns.end()) allow_for(name, *like);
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
  hook_extension<CLSAN_ENTRY(clEnqueueAcquireGLObjects), pass_objects<&cl_icd_dispatch::clEnqueueAcquireGLObjects>>(
      table);
  hook_extension<CLSAN_ENTRY(clEnqueueReleaseGLObjects), pass_objects<&cl_icd_dispatch::clEnqueueReleaseGLObjects>>(
      table);
  hook_extension<CLSAN_ENTRY(clEnqueueAcquireEGLObjectsKHR),
                 pass_objects<&cl_icd_dispatch::clEnqueueAcquireEGLObjectsKHR>>(table);
  hook_extension<CLSAN_ENTRY(clEnqueueReleaseEGLObjectsKHR),
                 pass_objects<&cl_icd_dispatch::clEnqueueReleaseEGLObjectsKHR>>(table);
}

}  // namespace clsan::interceptors
