#include "checks/twins/order.h"

#include <algorithm>
#include <utility>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/lean.h"
#include "config/current.h"
#include "programs/driver_macros.h"
#include "report/filter.h"
#include "support/text.h"

namespace clsan::twins {
namespace {

Order::Build failed_build(std::string reason) {
  auto build = std::make_shared<TwinBuild>();
  build->twin = std::make_shared<const compiler::Twin>();
  build->failure = std::move(reason);
  return build;
}

/// It shares nothing with the program's records, which may be gone before it ends.
struct TwinWork {
  Order::Build operator()() try {
    if (is_ahead) {
      analysis = programs::with_drivers_macros(analysis, resources->context(), device);
      const compiler::Facts* facts = analysis ? analysis->wait().facts.get() : nullptr;
      if (!has_kernel_to_check(facts) || !has_few_kernels(*facts) || must_match_originals(*facts, device))
        return nullptr;
      if (proofs_come_first(request.is_deep()) &&
          std::ranges::all_of(facts->kernels, &compiler::KernelFacts::is_provable))
        return nullptr;
    }
    request.program = analysis->self_contained();
    return build_twin(std::move(request), only_kernel, originals, *resources, device);
  } catch (const programs::BuildAbandoned&) {
    return nullptr;
  } catch (const std::exception& failure) {
    return failed_build(failure.what());
  }

  std::shared_ptr<ContextResources> resources;
  Device device;
  std::shared_ptr<compiler::Analysis> analysis;
  compiler::TwinRequest request;
  Originals originals;
  bool is_ahead;
  std::string only_kernel;
};

}  // namespace

Order::Order(Details details)
    : variant_{details.device.handle, details.is_deep, details.only_kernel},
      overdue_(failed_build("its build did not end within the " + counted(config::current().build_timeout, "second") +
                            " that build-timeout allows")) {
  const Device& device = details.device;
  TwinWork work{details.context.resources,
                device,
                std::move(details.analysis),
                {.largest_group = details.largest_group,
                 .kernels = details.only_kernel.empty() ? std::move(details.kernels) : std::set{details.only_kernel},
                 .is_for_gpu = !device.is_cpu,
                 .passes = passes_for(config::current(), device, details.is_deep),
                 .has_64_bit_atomics = device.has_64_bit_atomics,
                 .must_inline_id_queries = device.quirks.must_inline_id_queries},
                std::move(details.originals),
                details.is_ahead,
                details.only_kernel};
  if (details.only_kernel.empty()) {
    work.request.precedes_faster_twin = own_twin_is_faster(device, details.is_deep);
  } else if (own_twin_is_lean(device, details.is_deep)) {
    work.request.passes.insert(compiler::kLeanPass);
  }
  background_ = programs::BackgroundBuild::start(
      details.context,
      details.only_kernel.empty() ? "the twins of a program" : "a faster twin of " + details.only_kernel,
      [work = std::move(work), result = result_]() mutable { *result = work(); });
}

bool has_kernel_to_check(const compiler::Facts* facts) {
  const auto is_checked = [](const compiler::KernelFacts& kernel) { return !report::is_excluded(kernel.name); };
  return facts && facts->errors.empty() && std::ranges::any_of(facts->kernels, is_checked);
}

}  // namespace clsan::twins
