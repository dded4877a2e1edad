#include "shadow/program.h"

#include "report/reporter.h"

namespace clsan::shadow {

void Program::begin_build(std::shared_ptr<compiler::Analysis> of_source) {
  const std::lock_guard lock{mutex};
  analysis_ = std::move(of_source);
  signatures_.clear();
  twins.reset();
}

std::shared_ptr<compiler::Analysis> Program::analysis() const {
  const std::lock_guard lock{mutex};
  return analysis_;
}

std::shared_ptr<const Signature> Program::signature_of(cl_kernel kernel) {
  const std::string name = query_text(driver().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  const std::lock_guard lock{mutex};
  if (const auto known = signatures_.find(name); known != signatures_.end()) return known->second;

  const auto signature = ask_driver_for_signature(kernel, name);
  const auto facts = analysis_ ? analysis_->wait().facts : nullptr;
  if (facts && !add_facts(*signature, facts) && facts->errors.empty()) {
    report::note(
        {"clsan reads this kernel's parameters differently from the driver, and leaves its source alone.", name});
  }
  if (!signature->parameters.empty() && signature->parameters[0].type.empty()) {
    report::note({"Nothing tells this kernel's parameter types, so its arguments are not checked.", name});
  }
  return signatures_[name] = signature;
}

}  // namespace clsan::shadow
