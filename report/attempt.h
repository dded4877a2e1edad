#pragma once

#include <exception>

#include "report/reporter.h"

namespace clsan::report {

/// Runs a piece of clsan's own work. If that fails, as when memory runs out, the program goes on and a note says so.
template <typename Work>
bool attempt(Work&& work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception& failure) {
    try {
      gap(Gap::own_work_failed, {.values = {failure.what()}});
    } catch (const std::exception&) {
      return false;
    }
    return false;
  }
}

}  // namespace clsan::report
