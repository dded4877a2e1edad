#pragma once

#include <map>
#include <mutex>

#include "compiler/analysis.h"
#include "shadow/context.h"
#include "shadow/signature.h"

namespace clsan::shadow {

struct Program : Object {
  enum class Origin : std::uint8_t { other, source, binary, link };

  Program() : Object(Sort::program) {}
  void retire() override {
    begin_build(nullptr);
    recalled.reset();
    callbacks.clear();
  }

  /// Forgets the last build. `of_source` is null when the source is unknown.
  void begin_build(std::shared_ptr<compiler::Analysis> of_source);
  [[nodiscard]] std::shared_ptr<compiler::Analysis> analysis() const;
  /// The signature of one of its kernels, from the source where that is understood and else from the driver.
  std::shared_ptr<const Signature> signature_of(cl_kernel kernel);

  std::shared_ptr<Context> context;
  Origin origin = Origin::other;
  std::optional<compiler::Request> recalled;    ///< What its binary was built from.
  std::atomic<bool> option_added{false};        ///< clsan asked for argument information and the program did not.
  std::atomic<bool> hide_argument_info{false};  ///< Without that the driver would have none to give.
  std::atomic<int> kernels{0};

  mutable std::mutex mutex;
  std::vector<std::shared_ptr<void>> callbacks;  ///< What its builds' callbacks need. Guarded by `mutex`.
  std::shared_ptr<Attachment> twins;             ///< Of the current build. Guarded by `mutex`.

 private:
  std::shared_ptr<compiler::Analysis> analysis_;
  std::map<std::string, std::shared_ptr<const Signature>> signatures_;
};

}  // namespace clsan::shadow
