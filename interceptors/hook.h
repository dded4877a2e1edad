#pragma once

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "interceptors/answer.h"
#include "interceptors/enqueue.h"
#include "interceptors/lifetime.h"
#include "interceptors/track.h"

/// What all hooks have in common, worked out from each entry point's parameter types:
///
///   hook<CLSAN_ENTRY(clFinish), finish>(table);
///
/// refuses released handles and then calls `finish`, or the driver if no function is given.
#define CLSAN_ENTRY(name) &cl_icd_dispatch::name, #name

namespace clsan::interceptors {

template <size_t Length>
struct Name {
  constexpr Name(const char (&literal)[Length]) { std::copy_n(literal, Length, text); }
  char text[Length]{};
};

/// Who refuses released handles. A body that looks up every handle anyway can save a frequent call a second search.
enum class Refuser : std::uint8_t { hook, body };

/// Reports the first argument that is a released handle, and gives the error for it.
template <typename... Parameters>
cl_int first_released(Parameters... arguments) {
  cl_int status = CL_SUCCESS;
  const auto check = [&]<typename Type>(Type argument) {
    if constexpr (shadow::TrackedHandle<Type>) {
      if (status == CL_SUCCESS) status = refuse_if_released(shadow::HandleTraits<Type>::kType, argument);
    }
  };
  (check(arguments), ...);
  return status;
}

namespace detail {

template <typename Type, typename... Types>
constexpr size_t index_of() {
  constexpr std::array<bool, sizeof...(Types)> kSame{std::is_same_v<Type, Types>...};
  return static_cast<size_t>(std::ranges::find(kSame, true) - kSame.begin());
}

template <typename Result, typename... Parameters>
Result fail(cl_int status, Parameters... arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    if constexpr (constexpr size_t kAt = index_of<cl_int*, Parameters...>(); kAt < sizeof...(Parameters)) {
      if (cl_int* out = std::get<kAt>(std::tuple{arguments...})) *out = status;
    }
    return nullptr;
  } else {
    return static_cast<Result>(status);
  }
}

template <auto Entry, Name Called, auto Body, Refuser By, typename Result, typename... Parameters>
Result CL_API_CALL guarded(Parameters... arguments) noexcept {
  const shadow::Call call{Called.text};
  try {
    if constexpr (By == Refuser::hook) {
      if (const cl_int status = first_released(arguments...)) return fail<Result>(status, arguments...);
    }
    if constexpr (!std::is_null_pointer_v<decltype(Body)>) {
      return Body(arguments...);
    } else if constexpr (shadow::TrackedHandle<Result>) {
      return tracked((driver().*Entry)(arguments...));
    } else {
      return (driver().*Entry)(arguments...);
    }
  } catch (const std::exception&) {
    // Hooks wrap their optional work in report::attempt, so this is work that the call cannot do without.
    return fail<Result>(CL_OUT_OF_HOST_MEMORY, arguments...);
  }
}

template <auto Entry, Name Called, auto Body, Refuser By, typename Result, typename... Parameters>
void install(Result(CL_API_CALL*& slot)(Parameters...)) {
  slot = guarded<Entry, Called, Body, By, Result, Parameters...>;
}

}  // namespace detail

/// Without a body, an object that the driver returns is tracked.
template <auto Entry, Name Called, auto Body = nullptr, Refuser By = Refuser::hook>
void hook(cl_icd_dispatch& table) {
  detail::install<Entry, Called, Body, By>(table.*Entry);
}

}  // namespace clsan::interceptors
