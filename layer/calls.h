#pragma once

#include <fmt/format.h>

#include <stdexcept>

#define CLSAN_DETAIL_LAYER
#include <clsan.h>

#include "shadow/call.h"

/// What the functions of clsan.h share.
namespace clsan::layer {

/// The program has made a wrong call. The text completes "clsan_mark_live was ignored: ...".
struct BadCall : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Returns what `work` does. If that throws, a note says why, and the result is 0.
template <typename Work>
auto answer_call(const char* name, Work work) noexcept {
  const shadow::Call call{name};
  decltype(work()) result{};
  report::attempt([&] {
    try {
      result = work();
    } catch (const BadCall& reason) {
      report::gap(report::Gap::bad_call, {.values = {name, reason.what()}});
    }
  });
  return result;
}

}  // namespace clsan::layer
