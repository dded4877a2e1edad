#pragma once

#include "capture/record/launch_copy.h"
#include "shadow/command.h"

namespace clsan::capture {

/// The commands that fill a LaunchCopy. They go into the launch's queue, just ahead of it and behind all that it waits
/// for, so they see what it will see. None blocks. Each function throws Error if the driver refuses.
class Downloads {
 public:
  Downloads(shadow::Command& launch, LaunchCopy& copy) : launch_(launch), copy_(copy) {}
  Downloads(const Downloads&) = delete;
  /// Makes the launch wait for them.
  ~Downloads();

  void read_buffer(cl_mem buffer, size_t offset, size_t size, char* to);
  /// All of a buffer, a sub-buffer, or an SVM or USM allocation.
  void read(const shadow::Memory& memory, char* to);
  void read_image(const shadow::Memory& image, size_t size, char* to);

  /// Waits for those so far, unless that might never end. False if they are still under way.
  bool await(bool may_wait);

 private:
  template <typename Enqueue>
  void chain(Enqueue enqueue);
  void end_round();

  shadow::Command& launch_;
  LaunchCopy& copy_;
  cl_event last_ = nullptr;  ///< The copy owns it.
  bool is_round_open_ = false;
};

}  // namespace clsan::capture
