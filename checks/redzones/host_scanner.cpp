#include <atomic>
#include <vector>

#include "checks/redzones/scanner.h"

namespace clsan::redzones {
namespace {

class HostScan final : public Scan {
 public:
  explicit HostScan(std::span<shadow::Allocation* const> targets) : targets_(targets.begin(), targets.end()) {}

  [[nodiscard]] bool done() const override { return done_.load(std::memory_order_acquire); }
  [[nodiscard]] shadow::ZoneChanges changes(size_t target) const override { return targets_[target].changes; }

  void run() {
    for (Target& target : targets_) target.changes = target.allocation->zones.repair(target.allocation->block());
    done_.store(true, std::memory_order_release);
  }

 private:
  struct Target {
    explicit Target(const shadow::Allocation* of) : allocation(of) {}
    const shadow::Allocation* allocation;
    shadow::ZoneChanges changes;
  };

  std::vector<Target> targets_;
  std::atomic<bool> done_{false};
};

class HostScanner final : public Scanner {
 public:
  explicit HostScanner(cl_command_queue queue) : queue_(queue) {}

  std::unique_ptr<Scan> enqueue(std::span<shadow::Allocation* const> targets, cl_event after,
                                cl_event* event) override {
    auto scan = std::make_unique<HostScan>(targets);
    HostScan* argument = scan.get();
    const cl_int status = driver().clEnqueueNativeKernel(
        queue_, [](void* copy) { (*static_cast<HostScan**>(copy))->run(); }, &argument, sizeof argument, 0, nullptr,
        nullptr, after ? 1 : 0, after ? &after : nullptr, event);
    return status == CL_SUCCESS ? std::move(scan) : nullptr;
  }

 private:
  cl_command_queue queue_;
};

}  // namespace

std::unique_ptr<Scanner> make_host_scanner(cl_command_queue queue) { return std::make_unique<HostScanner>(queue); }

}  // namespace clsan::redzones
