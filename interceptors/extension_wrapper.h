#pragma once

#include <atomic>
#include <cstddef>

namespace clsan::interceptors {

namespace detail {

// Each driver has its own function, and a wrapper has no parameter that could tell which, so there is one for each.
inline constexpr std::size_t kMostDrivers = 8;

template <typename Function, std::size_t Slot>
constinit std::atomic<void*> wrapped{nullptr};

}  // namespace detail

/// What to hand out in place of the driver's extension function at `address`, or null if too many drivers have it.
/// It is `Function::call<Driver>`, where `Driver` holds that address.
template <typename Function, std::size_t Slot = 0>
void* wrapper_of(void* address) {
  if constexpr (Slot == detail::kMostDrivers) {
    return nullptr;
  } else {
    void* held = nullptr;
    if (!detail::wrapped<Function, Slot>.compare_exchange_strong(held, address) && held != address) {
      return wrapper_of<Function, Slot + 1>(address);
    }
    return reinterpret_cast<void*>(&Function::template call<detail::wrapped<Function, Slot>>);
  }
}

}  // namespace clsan::interceptors
