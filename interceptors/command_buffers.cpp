#include "interceptors/command_buffers.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "interceptors/extension_wrapper.h"
#include "launch/run.h"
#include "launch/trackers.h"
#include "report/attempt.h"
#include "report/filter.h"
#include "shadow/objects.h"

namespace clsan::interceptors {
namespace {

// The extension is provisional and its types change between versions of the headers. Their sizes do not.
using CommandBuffer = void*;
/// How many launches a command buffer holds, by kernel. One that clsan does not know has an empty name.
using Recorded = std::map<std::string, std::uint64_t>;

struct Recordings {
  std::mutex mutex;
  std::map<CommandBuffer, Recorded> by_buffer;
};

Recordings& recordings() {
  static auto* const instance = new Recordings;
  return *instance;
}

void count_launches(CommandBuffer buffer) {
  std::unique_lock lock{recordings().mutex};
  const auto known = recordings().by_buffer.find(buffer);
  // Another extension may have made it, as a copy.
  const Recorded recorded = known == recordings().by_buffer.end() ? Recorded{{"", 1}} : known->second;
  lock.unlock();
  for (const auto& [kernel, launches] : recorded) {
    launch::count_unchecked_launches(launches);
    if (kernel.empty()) {
      report::gap(report::Gap::command_buffer, {.values = {"Launches"}, .launches = launches});
    } else if (report::is_excluded(kernel)) {
      launch::counters().excluded_launches += launches;
    } else {
      report::gap(report::Gap::command_buffer, {.kernel = kernel, .values = {"Its launches"}, .launches = launches});
    }
  }
}

struct Create {
  template <auto& Driver>
  static CommandBuffer CL_API_CALL call(cl_uint count, const cl_command_queue* queues, const void* properties,
                                        cl_int* status) {
    CommandBuffer buffer = reinterpret_cast<decltype(&call<Driver>)>(Driver.load())(count, queues, properties, status);
    report::attempt([&] {
      const std::lock_guard lock{recordings().mutex};
      if (buffer) recordings().by_buffer[buffer].clear();
    });
    return buffer;
  }
};

struct RecordLaunch {
  template <auto& Driver>
  static cl_int CL_API_CALL call(CommandBuffer buffer, cl_command_queue queue, const void* properties, cl_kernel handle,
                                 cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local,
                                 cl_uint count, const cl_uint* list, cl_uint* sync_point, void* command) {
    const cl_int status = reinterpret_cast<decltype(&call<Driver>)>(Driver.load())(
        buffer, queue, properties, handle, dimensions, offset, global, local, count, list, sync_point, command);
    if (status != CL_SUCCESS) return status;
    report::attempt([&] {
      const auto kernel = shadow::find(handle);
      if (kernel) launch::report_if_state_is_split(*kernel);
      const std::lock_guard lock{recordings().mutex};
      ++recordings().by_buffer[buffer][kernel ? kernel->signature->name : ""];
    });
    return status;
  }
};

struct Replay {
  template <auto& Driver>
  static cl_int CL_API_CALL call(cl_uint queue_count, cl_command_queue* queues, CommandBuffer buffer, cl_uint count,
                                 const cl_event* list, cl_event* event) {
    const cl_int status =
        reinterpret_cast<decltype(&call<Driver>)>(Driver.load())(queue_count, queues, buffer, count, list, event);
    if (status == CL_SUCCESS) report::attempt([&] { count_launches(buffer); });
    return status;
  }
};

template <typename Function>
void* wrap(void* address) {
  if (void* wrapper = wrapper_of<Function>(address)) return wrapper;
  report::gap(report::Gap::uncounted_command_buffer);
  return address;
}

}  // namespace

void* follow_command_buffers(std::string_view function, void* address) {
  if (function == "clCreateCommandBufferKHR") return wrap<Create>(address);
  if (function == "clEnqueueCommandBufferKHR") return wrap<Replay>(address);
  return function == "clCommandNDRangeKernelKHR" ? wrap<RecordLaunch>(address) : address;
}

}  // namespace clsan::interceptors
