#pragma once

#include <concepts>
#include <type_traits>

namespace clsan {

template <typename Signature>
class FunctionRef;

/// Refers to a callable that outlives it, as C++26's std::function_ref does. Unlike std::function, it is two pointers
/// and costs nothing to make or destroy.
template <typename Result, typename... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <std::invocable<Parameters...> Callable>
    requires(!std::same_as<std::remove_const_t<Callable>, FunctionRef>)
  FunctionRef(Callable& callable)
      : callable_(const_cast<std::remove_const_t<Callable>*>(&callable)),
        call_([](void* own, Parameters... arguments) -> Result {
          return (*static_cast<Callable*>(own))(arguments...);
        }) {}

  Result operator()(Parameters... arguments) const { return call_(callable_, arguments...); }

 private:
  void* callable_;
  Result (*call_)(void*, Parameters...);
};

}  // namespace clsan
