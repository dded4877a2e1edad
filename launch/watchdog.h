#pragma once

#include <chrono>
#include <memory>

#include "shadow/launch.h"

/// A thread that reports launches which run for too long.
namespace clsan::launch {

struct TimedLaunch {
  std::shared_ptr<const shadow::Launch> launch;
  Owned<cl_event> event;
  Owned<cl_event> ready;  ///< Completes when the launch waits for nothing more. May be null.
  std::chrono::steady_clock::duration ran{};
};

/// The first call starts the thread.
void time_launch(const shadow::Queue& queue, TimedLaunch timed);

/// Ends the thread for good, as the driver is about to go.
void stop_watchdog();

}  // namespace clsan::launch
