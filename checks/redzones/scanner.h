#pragma once

#include <memory>
#include <span>

#include "shadow/allocation.h"

namespace clsan::redzones {

/// A command of clsan's in the program's queue. It tells that the queue got this far, even after the device died,
/// and what it found in the red zones that it was given. Asking calls no driver and never blocks.
class Scan {
 public:
  virtual ~Scan() = default;
  [[nodiscard]] virtual bool done() const = 0;
  /// Valid once done().
  [[nodiscard]] virtual shadow::ZoneChanges changes(size_t target) const = 0;
};

/// Enqueues scans into one queue. Scans must not outlive it.
class Scanner {
 public:
  virtual ~Scanner() = default;
  /// Scans and repairs the targets' zones, which may be none, after the optional event `after`. The targets must
  /// outlive the scan. Null if the driver refuses.
  virtual std::unique_ptr<Scan> enqueue(std::span<shadow::Allocation* const> targets, cl_event after,
                                        cl_event* event) = 0;
  /// Does now whatever a first scan would have to build or wait for.
  virtual void prepare() {}
};

/// For contexts on the host: scans run as native kernels, so nothing has to be compiled.
std::unique_ptr<Scanner> make_host_scanner(cl_command_queue queue);

/// For any device: scans run as a kernel that writes its results to a mailbox.
std::unique_ptr<Scanner> make_device_scanner(const shadow::Queue& queue);

}  // namespace clsan::redzones
