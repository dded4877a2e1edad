#pragma once

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "checks/api/absent_function.h"
#include "interceptors/answer.h"
#include "interceptors/enqueue.h"
#include "interceptors/failures.h"
#include "interceptors/lifetime.h"
#include "interceptors/track.h"

/// What all hooks have in common, worked out from each entry point's parameter types:
///
///   hook<CLSAN_ENTRY(clFinish), finish>(table);
///
/// refuses released handles, calls `finish`, or the driver if no function is given, and remembers a failure.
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

/// The hooks without their guards, through which a command of clsan's making is checked like one of the program's.
inline cl_icd_dispatch& bodies() {
  static constinit cl_icd_dispatch table{};
  return table;
}

/// Drivers also hand out functions of the dispatch table at a look-up, and the program is then given the hook.
void add_dispatched_hook(const char* name, void* hook);

namespace detail {

/// A function that returns a pointer gives its status through its last parameter, if at all.
template <typename Result, typename... Parameters>
constexpr bool kHasStatusParameter =
    std::is_pointer_v<Result> &&
    std::is_same_v<std::tuple_element_t<sizeof...(Parameters), std::tuple<void, Parameters...>>, cl_int*>;

template <typename... Parameters>
cl_int*& status_parameter(Parameters&... arguments) {
  return std::get<sizeof...(Parameters) - 1>(std::tie(arguments...));
}

template <typename Result, typename... Parameters>
Result fail(cl_int status, [[maybe_unused]] Parameters... arguments) {
  if constexpr (kHasStatusParameter<Result, Parameters...>) {
    if (cl_int* out = status_parameter(arguments...)) *out = status;
  }
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return static_cast<Result>(status);
  }
}

/// The loader dispatches a call by its first argument.
template <auto Entry, typename First>
void check_presence([[maybe_unused]] First first, auto... /*others*/) {
  if constexpr (api::kHandleType<First> != api::HandleType::none && std::is_member_pointer_v<decltype(Entry)>) {
    const auto slot = reinterpret_cast<void* const*>(&(driver().*Entry)) - reinterpret_cast<void* const*>(&driver());
    if (first) api::report_if_absent(slot, first);
  }
}

template <auto Entry, auto Body, Refuser By, typename Result, typename... Parameters>
Result carry_out(Parameters... arguments) noexcept {
  try {
    if constexpr (By == Refuser::hook) {
      if (const cl_int status = first_released(arguments...)) return fail<Result>(status, arguments...);
      check_presence<Entry>(arguments...);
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
[[gnu::noinline]] Result CL_API_CALL guarded(Parameters... arguments) noexcept {
  const shadow::Call call{Called.text};
  if ((operand(arguments).is_forbidden_null() || ...)) [[unlikely]]
    api::note_null_handle(std::array{operand(arguments)...});
  if constexpr (std::is_void_v<Result>) {
    carry_out<Entry, Body, By, Result>(arguments...);
  } else {
    cl_int own_status = CL_SUCCESS;
    const cl_int* status = &own_status;
    if constexpr (kHasStatusParameter<Result, Parameters...>) {
      cl_int*& out = status_parameter(arguments...);
      status = out = out ? out : &own_status;
    }
    const std::uint64_t submissions = report::submissions.load(std::memory_order_relaxed);
    const Result result = carry_out<Entry, Body, By, Result>(arguments...);
    if (has_failed(result, *status)) [[unlikely]] {
      remember_failure<Entry>(result, *status, report::has_thread_submitted_since(submissions), arguments...);
    } else if (api::has_open_failures()) [[unlikely]] {
      api::note_success(std::array{operand(arguments)...});
    }
    return result;
  }
}

template <auto Shortcut, auto Guarded, typename... Parameters>
cl_int CL_API_CALL try_shortcut(Parameters... arguments) noexcept {
  return !api::has_open_failures() && Shortcut(arguments...) ? CL_SUCCESS : Guarded(arguments...);
}

template <auto Entry, Name Called, auto Body, Refuser By, auto Shortcut, typename Result, typename... Parameters>
void install(Result(CL_API_CALL*& slot)(Parameters...)) {
  constexpr auto kGuarded = guarded<Entry, Called, Body, By, Result, Parameters...>;
  if constexpr (std::is_null_pointer_v<decltype(Shortcut)>) {
    slot = kGuarded;
  } else {
    slot = try_shortcut<Shortcut, kGuarded, Parameters...>;
  }
}

}  // namespace detail

/// Without a body, an object that the driver returns is tracked.
///
/// A shortcut spares the guards where a frequent call is mostly trivial. It takes the call's arguments, and tells
/// whether it has carried the call out with success. Otherwise it has changed nothing, and the hook takes over.
template <auto Entry, Name Called, auto Body = nullptr, Refuser By = Refuser::hook, auto Shortcut = nullptr>
void hook(cl_icd_dispatch& table) {
  detail::install<Entry, Called, Body, By, Shortcut>(table.*Entry);
  bodies().*Entry = Body;
  add_dispatched_hook(Called.text, reinterpret_cast<void*>(table.*Entry));
}

template <auto Entry, Name Called, typename Handle>
void hook_retain(cl_icd_dispatch& table) {
  hook<Entry, Called, retain<Entry, Handle>, Refuser::hook, retain_live<Entry, Handle>>(table);
}

template <auto Entry, Name Called, typename Handle>
void hook_release(cl_icd_dispatch& table) {
  hook<Entry, Called, release<Entry, Handle>, Refuser::hook, release_spare<Entry, Handle>>(table);
}

}  // namespace clsan::interceptors
