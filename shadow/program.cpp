#include "shadow/program.h"

#include <algorithm>

#include "compiler/protocol/common_facts.h"
#include "report/reporter.h"
#include "shadow/program_source.h"

namespace clsan::shadow {
namespace {

using compiler::Facts;

cl_device_id root_of(cl_device_id device) {
  while (auto* parent = query<cl_device_id>(driver().clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE)) device = parent;
  return device;
}

/// What holds of the kernel on every device. Null unless all their sources are understood.
std::shared_ptr<const Facts> facts_for(const std::string& name, const Analyses& analyses) {
  std::vector<std::shared_ptr<const Facts>> all;
  for (const auto& analysis : distinct(analyses)) {
    const auto facts = all.emplace_back(analysis ? analysis->wait().facts : nullptr);
    if (!facts || !facts->errors.empty()) return nullptr;
  }
  if (all.size() <= 1) return all.empty() ? nullptr : all[0];

  std::optional<compiler::KernelFacts> common;
  bool differs = false;
  for (const auto& facts : all) {
    const auto kernel = std::ranges::find(facts->kernels, name, &compiler::KernelFacts::name);
    if (kernel == facts->kernels.end()) return facts;
    differs |= common && !compiler::are_same(*common, *kernel);
    common = common ? compiler::common_facts(*common, *kernel) : *kernel;
    if (common) continue;
    report::gap(report::Gap::parameters_differ, {.kernel = name});
    return nullptr;
  }
  if (differs) {
    report::gap(report::Gap::source_differs, {.kernel = name});
  }
  return std::make_shared<const Facts>(Facts{.kernels = {std::move(*common)}});
}

}  // namespace

std::vector<std::shared_ptr<compiler::Analysis>> distinct(const Analyses& analyses) {
  std::vector<std::shared_ptr<compiler::Analysis>> found;
  for (const auto& [device, analysis] : analyses) {
    if (std::ranges::count(found, analysis) == 0) found.push_back(analysis);
  }
  return found;
}

void Program::set_analyses(Analyses of_builds) {
  retire_states();
  std::shared_ptr<compiler::Analysis> quoted;
  {
    const std::lock_guard lock{mutex};
    if (!signatures_.empty() && !analyses_.empty()) quoted = analyses_.begin()->second;
    analyses_ = std::move(of_builds);
    signatures_.clear();
  }
  if (quoted) keep_texts_a_while(std::move(quoted));
}

Analyses Program::analyses() const {
  const std::lock_guard lock{mutex};
  return analyses_;
}

std::shared_ptr<compiler::Analysis> Program::analysis(cl_device_id device) const {
  const Analyses all = analyses();
  if (all.contains(device)) return all.at(device);
  const auto relative = std::ranges::find(all, root_of(device), [](const auto& build) { return root_of(build.first); });
  return relative == all.end() ? nullptr : relative->second;
}

// Kernels can be made though the build failed for some devices.
void Program::forget_failed_builds() {
  if (analyses_.size() < 2) return;
  Analyses kept = analyses_;
  std::erase_if(kept, [&](const auto& build) {
    cl_build_status status = CL_BUILD_NONE;
    driver().clGetProgramBuildInfo(static_cast<cl_program>(handle), build.first, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                   &status, nullptr);
    return status != CL_BUILD_SUCCESS;
  });
  if (!kept.empty()) analyses_ = std::move(kept);
}

std::shared_ptr<const Signature> Program::signature_of(cl_kernel kernel) {
  const std::string name = query_text(driver().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  const std::lock_guard lock{mutex};
  if (const auto known = signatures_.find(name); known != signatures_.end()) return known->second;

  if (signatures_.empty()) forget_failed_builds();
  const auto signature = ask_driver_for_signature(kernel, name);
  const auto facts = facts_for(signature->name, analyses_);
  if (facts && !add_facts(*signature, facts)) {
    report::gap(report::Gap::driver_disagrees, {.kernel = name});
  }
  if (signature->source) {
    // The first device's analysis is also where the positions of common facts come from.
    signature->program = std::make_shared<ProgramSource>(analyses_.begin()->second, created_at);
  }
  if (!signature->parameters.empty() && signature->parameters[0].type.empty()) {
    report::gap(report::Gap::no_parameter_types, {.kernel = name});
  }
  return signatures_[name] = signature;
}

}  // namespace clsan::shadow
