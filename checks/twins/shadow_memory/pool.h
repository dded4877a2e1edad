#pragma once

#include <mutex>

#include "checks/twins/kernel.h"
#include "checks/twins/shadow_memory/layout.h"

namespace clsan::twins {

/// The cells in which the deep twins of one queue look for races. The end of a launch orders all its accesses, so the
/// next launch in an in-order queue clears the same cells and uses them again.
class ShadowPool : public shadow::State {
 public:
  using Mutex = RankedMutex<LockRank::shadow_pool, std::recursive_mutex>;

  static ShadowPool& of(const shadow::Queue& queue) { return queue.state<ShadowPool>(queue); }

  explicit ShadowPool(const shadow::Queue& queue);
  void retire() override;

  /// Must be kept until the launch has been enqueued.
  struct Lease {
    std::unique_lock<Mutex> lock;
    std::vector<SharedBuffer> buffers;
    TableLease table;
  };

  /// Gives the twin its shadow memory for one launch.
  [[nodiscard]] Refusal prepare(TwinKernel& twin, const shadow::Kernel& kernel, const shadow::Geometry& geometry,
                                Lease& lease);

 private:
  /// Null if the driver has no room.
  SharedBuffer cleared(size_t cell_bytes, bool may_wait);

  cl_command_queue queue_;
  bool out_of_order_;
  bool runs_warps_of_32_;
  std::shared_ptr<ContextResources> resources_;
  size_t local_memory_;
  Mutex mutex_;
  size_t room_;  ///< For cells.
  SharedBuffer buffer_;
  size_t size_ = 0;
  int launches_far_smaller_ = 0;
};

}  // namespace clsan::twins
