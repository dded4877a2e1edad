#pragma once

#include <map>
#include <mutex>

#include "shadow/context.h"
#include "shadow/signature.h"

namespace clsan::shadow {

struct Program : Object {
  Program() : Object(Sort::program) {}
  void retire() override { callbacks.clear(); }

  std::shared_ptr<Context> context;
  std::atomic<bool> option_added{false};        ///< clsan asked for argument information and the program did not.
  std::atomic<bool> hide_argument_info{false};  ///< Without that the driver would have none to give.

  std::atomic<int> kernels{0};

  std::mutex mutex;
  std::vector<std::shared_ptr<void>> callbacks;  ///< What its builds' callbacks need. Guarded by `mutex`.
  std::map<std::string, std::shared_ptr<const Signature>> signatures;  ///< Of the current build. Guarded by `mutex`.
};

}  // namespace clsan::shadow
