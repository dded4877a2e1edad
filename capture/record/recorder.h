#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "shadow/command.h"

/// Decides which launches have their inputs copied, and what then becomes of each copy. Nothing else of the module is
/// used from outside.
namespace clsan::capture {

struct LaunchCopy;

/// Whether capture or compare-with is set. Otherwise a launch costs no more than reading this.
inline constinit bool is_on = false;

/// To be called once the options are current. See ResultWait for the argument.
void start(bool (*wait_for_results)());

/// Lasts for the call that enqueues a launch, so that the findings of that call are known to be about it.
class CurrentLaunch {
 public:
  CurrentLaunch() {
    if (is_on) outer_ = std::exchange(current, this);
  }
  CurrentLaunch(const CurrentLaunch&) = delete;
  ~CurrentLaunch() {
    if (is_on) end();
  }

  /// To be called before any check sees the launch, with no lock held. It may wait for the commands ahead of the
  /// launch, and for a comparison. Tells whether the launch may be saved, and so is to be followed closely.
  static bool copy(shadow::Command& command, const shadow::Kernel& kernel, const shadow::Geometry& geometry,
                   std::uint64_t number) noexcept;

  /// Nothing unless this thread is enqueuing that kernel.
  static std::optional<std::uint64_t> number_of(const std::string& kernel);

 private:
  void end() noexcept;

  static inline constinit thread_local CurrentLaunch* current = nullptr;

  CurrentLaunch* outer_ = nullptr;
  const shadow::Signature* signature_ = nullptr;
  std::uint64_t number_ = 0;
  std::shared_ptr<LaunchCopy> copy_;
};

/// Saves and compares the copies that have arrived since their launches were enqueued.
void deliver_copies() noexcept;

/// Says what never came to be saved or compared. It is for the very end, and does not call the driver.
void give_up_on_copies() noexcept;

}  // namespace clsan::capture
