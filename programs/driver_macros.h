#pragma once

#include <memory>
#include <mutex>

#include "compiler/client/analysis.h"
#include "driver/device.h"

namespace clsan::programs {

/// Waits for the analysis, asks the driver about the macros and features that the source left to it, and has the source
/// read again until both agree. That gives `analysis` itself if they did at once, and null if the driver gave no
/// answer.
std::shared_ptr<compiler::Analysis> with_drivers_macros(std::shared_ptr<compiler::Analysis> analysis,
                                                        cl_context context, const Device& device);

/// The same for several threads, of which the first does the work.
class SettledAnalysis {
 public:
  explicit SettledAnalysis(std::shared_ptr<compiler::Analysis> first) : analysis_(std::move(first)) {}

  std::shared_ptr<compiler::Analysis> get(cl_context context, const Device& device) {
    const std::lock_guard lock{mutex_};
    if (!is_settled_) analysis_ = with_drivers_macros(analysis_, context, device);
    is_settled_ = true;
    return analysis_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<compiler::Analysis> analysis_;
  bool is_settled_ = false;
};

}  // namespace clsan::programs
