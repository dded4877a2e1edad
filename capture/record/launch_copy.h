#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>

#include "capture/format/capture.h"
#include "capture/record/arrival.h"
#include "shadow/launch.h"

namespace clsan::capture {

/// A launch's inputs in the host's memory, kept in case they are to be saved or compared. Using it takes no call to the
/// driver, so it outlasts the device.
struct LaunchCopy {
  /// Whether the driver is still to write to it, in which case it must not be freed.
  [[nodiscard]] bool is_under_way() { return arrival.is_under_way(); }
  /// Writes it into a folder that exists, and returns the bytes that took. Throws as write_folder() does.
  std::uint64_t write_to(const std::filesystem::path& folder);

  // These are set while the launch is enqueued, before any finding can be about it.
  std::shared_ptr<const shadow::Signature> signature;
  shadow::Geometry geometry;
  std::uint64_t number = 0;
  report::Stack enqueued_at;
  report::ScopeId scope = report::current_scope();
  std::shared_ptr<compiler::Analysis> analysis;
  Capture capture;      ///< Without its program, which is large and the same for many launches.
  std::string refusal;  ///< Why there is no copy, if there is none.

  Arrival arrival;
  std::atomic<std::uint64_t> bytes{0};
  std::atomic<bool> is_enqueued{false};  ///< The launch's own call has returned.
  std::atomic<bool> is_late{false};      ///< A wait for it has timed out.
  std::atomic<bool> is_pending{false};   ///< Something is to be done when it has arrived.
  std::atomic<bool> awaits_comparison{false};

  // These two are let go by the one thread that clears `is_pending`.
  /// SVM that the program may free while the copy is under way, since the launch is not known to use it.
  std::vector<std::shared_ptr<const shadow::Allocation>> borrowed;
  /// Of the commands that fill it. PoCL crashes if such a command fails when nobody holds its event.
  std::vector<Owned<cl_event>> events;

  std::mutex mutex;              ///< Guards the rest, and the writing of the capture.
  std::filesystem::path folder;  ///< Empty until it is to be saved.
  bool is_saved = false;
};

}  // namespace clsan::capture
