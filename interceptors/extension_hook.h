#pragma once

#include <atomic>
#include <string_view>

#include "interceptors/hook.h"

/// Hooks of extension functions. A call through such a function's pointer bypasses every layer, so the look-up hands
/// out a function of clsan's instead:
///
///   cl_int advise(Next<> next, cl_command_queue queue, ...) { return next(queue, ...); }
///   hook_extension<"clEnqueueMemAdviseINTEL", advise>();
///
/// The body's parameters after the first are the function's, and it is guarded like any other hook.
namespace clsan::interceptors {

/// The driver's function. It has to be given arguments of exactly its parameters' types.
template <typename Result = cl_int>
struct Next {
  template <typename... Arguments>
  Result operator()(Arguments... arguments) const {
    return reinterpret_cast<Result(CL_API_CALL*)(Arguments...)>(address)(arguments...);
  }

  void* address;
};

struct ExtensionHook {
  /// Gives the function that stands for the driver's, or null if too many drivers have had one.
  void* (*wrap)(void* address);
  /// Whether the platform's function has the hook's signature. Null if it has only ever had one.
  bool (*suits)(cl_platform_id platform);
};

/// A name may have several hooks, of which the first that suits is used.
void add_extension_hook(std::string_view name, ExtensionHook hook);

namespace detail {

template <Name Called, auto Body, typename Function = decltype(Body)>
class Wrappers;

/// Each driver has its own function, and no parameter need tell which, so there is a wrapper for each.
template <Name Called, auto Body, typename Result, typename... Parameters>
class Wrappers<Called, Body, Result (*)(Next<Result>, Parameters...)> {
 public:
  static void* wrap(void* address) {
    constexpr auto kWrappers = []<size_t... Slot>(std::index_sequence<Slot...>) {
      return std::array{&wrapper<Slot>...};
    }(std::make_index_sequence<kMostDrivers>{});
    for (size_t slot = 0; slot < kMostDrivers; ++slot) {
      void* held = nullptr;
      if (addresses[slot].compare_exchange_strong(held, address) || held == address)
        return reinterpret_cast<void*>(kWrappers[slot]);
    }
    return nullptr;
  }

 private:
  static constexpr size_t kMostDrivers = 8;

  template <size_t Slot>
  static Result CL_API_CALL wrapper(Parameters... arguments) {
    return call(arguments..., addresses[Slot]);
  }

  [[gnu::noinline]] static Result call(Parameters... arguments, void* address) {
    return guarded<nullptr, Called, Body, Refuser::hook, Result>(Next<Result>{address}, arguments...);
  }

  static inline constinit std::array<std::atomic<void*>, kMostDrivers> addresses{};
};

}  // namespace detail

template <Name Called, auto Body>
void hook_extension(bool (*suits)(cl_platform_id) = nullptr) {
  add_extension_hook(Called.text, {detail::Wrappers<Called, Body>::wrap, suits});
}

/// The body for a function that only creates an object.
template <typename Handle, typename... Parameters>
Handle create_tracked(Next<Handle> next, Parameters... arguments) {
  return tracked(next(arguments...));
}

}  // namespace clsan::interceptors
