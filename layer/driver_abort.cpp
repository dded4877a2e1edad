#include "layer/driver_abort.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <string_view>

#include "driver/dispatch.h"

namespace clsan::layer {
namespace {

/// A list that a signal handler can read.
class Addresses {
 public:
  /// Tells whether it was new.
  bool add(const void* address) {
    for (std::atomic<const void*>& slot : slots_) {
      const void* held = nullptr;
      if (slot.compare_exchange_strong(held, address)) return true;
      if (held == address) break;
    }
    return false;
  }
  [[nodiscard]] bool contains(const void* address) const {
    return address && std::ranges::any_of(slots_, [&](const auto& slot) { return slot == address; });
  }

 private:
  std::array<std::atomic<const void*>, 32> slots_{};
};

constinit Addresses known_functions;
constinit Addresses driver_libraries;
constinit std::atomic<const char*> helper_library{nullptr};

Dl_info place_of(const void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 ? place : Dl_info{};
}

void add_library_with(decltype(cl_icd_dispatch::clEnqueueNDRangeKernel) function) {
  const auto* address = reinterpret_cast<const void*>(function);
  if (address && known_functions.add(address)) driver_libraries.add(place_of(address).dli_fbase);
}

bool is_driver(const Dl_info& place) {
  const char* helper = helper_library;
  return driver_libraries.contains(place.dli_fbase) ||
         (helper && place.dli_fname && std::string_view{place.dli_fname}.find(helper) != std::string_view::npos);
}

std::optional<Dl_info> caller_of_abort() {
  std::array<void*, 24> all{};
  const std::span frames{all.data(), static_cast<size_t>(backtrace(all.data(), all.size()))};
  const void* const c_library = place_of(gnu_get_libc_version()).dli_fbase;
  bool is_caller = false;
  for (const void* frame : frames) {
    // A call that never returns may be the last thing in its function.
    const Dl_info place = place_of(static_cast<const char*>(frame) - 1);
    if (is_caller && place.dli_fbase != c_library) return place;
    const std::string_view function = place.dli_sname ? place.dli_sname : "";
    is_caller = place.dli_fbase == c_library && (function == "abort" || function == "__assert_fail");
  }
  return std::nullopt;
}

}  // namespace

void remember_driver_of(const Device& device) {
  // A layer below clsan may stand in for a driver.
  add_library_with(driver().clEnqueueNDRangeKernel);
  // A CPU's driver aborts over its own troubles, such as those of its compiler. Its kernels' faults are signals.
  if (device.is_cpu) return;
  add_library_with(functions_of(device.handle).clEnqueueNDRangeKernel);
  if (device.quirks.library_that_aborts) helper_library = device.quirks.library_that_aborts;
}

bool is_abort_by_driver() {
  const auto caller = caller_of_abort();
  return caller && is_driver(*caller);
}

bool is_inside_abort() { return caller_of_abort().has_value(); }

}  // namespace clsan::layer
