#pragma once

#include <map>
#include <mutex>

#include "compiler/client/analysis.h"
#include "shadow/context.h"
#include "shadow/signature.h"

namespace clsan::shadow {

/// Each device has its own build, with its own options and macros. Devices that read the source alike share an
/// analysis. It is null where the source is unknown.
using Analyses = std::map<cl_device_id, std::shared_ptr<compiler::Analysis>>;

/// Each analysis once, and null once if there is any.
std::vector<std::shared_ptr<compiler::Analysis>> distinct(const Analyses& analyses);

struct Program : Object {
  enum class Origin : std::uint8_t { other, source, il, binary, link };

  Program() : Object(ObjectType::program) {}
  void retire() override {
    set_analyses({});
    recalled.clear();
    source_past_null_bytes.clear();
    il = {};
    callbacks.clear();
  }

  /// Forgets the last builds, and all that was made from them.
  void set_analyses(Analyses of_builds);
  [[nodiscard]] Analyses analyses() const;
  /// The analysis of the build that this device or sub-device runs. Null if there is none.
  [[nodiscard]] std::shared_ptr<compiler::Analysis> analysis(cl_device_id device) const;
  /// The signature of one of its kernels, from the source where that is understood and else from the driver.
  std::shared_ptr<const Signature> signature_of(cl_kernel kernel);

  std::shared_ptr<Context> context;
  Origin origin = Origin::other;
  std::map<cl_device_id, std::optional<compiler::Request>> recalled;  ///< What each of its binaries was built from.
  /// Its joined strings, only if they go on after a null byte. CL_PROGRAM_SOURCE may stop there.
  std::string source_past_null_bytes;
  compiler::Unit il;                            ///< Its IL and specialisation constants. Guarded by `mutex`.
  std::atomic<bool> option_added{false};        ///< clsan asked for argument information and the program did not.
  std::atomic<bool> hide_argument_info{false};  ///< Without that the driver would have none to give.
  std::atomic<int> kernels{0};

  mutable ObjectMutex mutex;
  std::vector<std::shared_ptr<void>> callbacks;  ///< What its builds' callbacks need. Guarded by `mutex`.

 private:
  void forget_failed_builds();

  Analyses analyses_;
  std::map<std::string, std::shared_ptr<const Signature>> signatures_;
};

}  // namespace clsan::shadow
