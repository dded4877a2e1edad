#include "interceptors/proofs.h"

#include "checks/bounds/proof.h"
#include "launch/arena.h"
#include "launch/queue_tracker.h"
#include "report/attempt.h"

namespace clsan::interceptors {
namespace {

constexpr size_t kLargeLaunch = size_t{1} << 20;  // Work-items.

/// The last answer for a kernel.
struct Verdict : shadow::Attachment {
  std::shared_ptr<const shadow::Arguments> arguments;
  shadow::Geometry geometry;
  bool is_safe = false;
};

}  // namespace

bool needs_no_watching(shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  const shadow::Signature& signature = *kernel.signature;
  if (!signature.lists_all_accesses || launch::wants_deep_twins()) return false;
  if (signature.launches < launch::kWarmUpLaunches && geometry.work_items() < kLargeLaunch) return false;
  bool is_safe = false;
  report::attempt([&] {
    const std::lock_guard lock{kernel.launching};
    if (!kernel.verdict) kernel.verdict = std::make_shared<Verdict>();
    auto& last = static_cast<Verdict&>(*kernel.verdict);
    if (last.arguments != kernel.arguments || last.geometry != geometry) {
      last.is_safe = bounds::is_proven_safe(signature, {kernel.arguments->list, geometry});
      last.arguments = kernel.arguments;
      last.geometry = geometry;
    }
    is_safe = last.is_safe;
  });
  return is_safe;
}

}  // namespace clsan::interceptors
