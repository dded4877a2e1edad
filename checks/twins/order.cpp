#include "checks/twins/order.h"

#include <algorithm>
#include <utility>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/lean.h"
#include "config/current.h"
#include "report/filter.h"
#include "support/text.h"

namespace clsan::twins {
namespace {

using programs::Purpose;

Order::Build failed_build(std::string reason) {
  auto build = std::make_shared<TwinBuild>();
  build->twin = std::make_shared<const compiler::Twin>();
  build->failure = std::move(reason);
  return build;
}

/// It shares nothing with the program's records, which may be gone before it ends.
struct TwinWork {
  Order::Build operator()() try {
    const auto purpose = ahead                 ? choose_kernels(ahead->part)
                         : only_kernel.empty() ? Purpose::common_twin
                                               : Purpose::faster_twin;
    if (!purpose) return nullptr;
    request.program = analysis->self_contained();
    const auto build = build_twin(std::move(request), only_kernel, *purpose, originals, *resources, device);
    // The fault may lie with a kernel that the program never creates, so the others get another try without it.
    return ahead && !build->program && build->kernels.size() > 1 ? nullptr : build;
  } catch (const programs::BuildAbandoned&) {
    return nullptr;
  } catch (const std::exception& failure) {
    // A failed build would stand for the kernels of all parts.
    return ahead ? nullptr : failed_build(failure.what());
  }

  /// Nothing if none of them calls for a twin yet.
  std::optional<Purpose> choose_kernels(const Part& part) {
    analysis = ahead->analysis->get(resources->context(), device);
    const compiler::Facts* facts = analysis ? analysis->wait().facts.get() : nullptr;
    if (!has_kernel_to_check(facts) || !part.is_worth_it(*facts) || must_match_originals(*facts, device))
      return std::nullopt;
    bool may_need_twin = false;
    bool needs_twin = false;
    for (size_t position = 0; position < facts->kernels.size(); ++position) {
      if (!part.has(position)) continue;
      const compiler::KernelFacts& kernel = facts->kernels[position];
      request.kernels.insert(kernel.name);
      if (report::is_excluded(kernel.name)) continue;
      may_need_twin = true;
      needs_twin |= !proofs_come_first(request.is_deep()) || !kernel.is_provable();
    }
    const bool is_part = part.count > 1 && facts->kernels.size() > 1;
    if (!is_part) request.kernels.clear();
    if (needs_twin) return is_part ? Purpose::part_ahead : Purpose::common_twin;
    return may_need_twin && part.count > 1 ? std::optional{Purpose::spare_part} : std::nullopt;
  }

  std::shared_ptr<ContextResources> resources;
  Device device;
  std::shared_ptr<compiler::Analysis> analysis;
  compiler::TwinRequest request;
  Originals originals;
  std::optional<Order::Ahead> ahead;
  std::string only_kernel;
};

}  // namespace

Order::Order(Details details)
    : variant_{details.device.handle, details.is_deep, details.only_kernel},
      part_(details.ahead ? std::optional{details.ahead->part} : std::nullopt),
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
                 .local_memory = details.is_deep ? device.local_memory : UINT64_MAX,
                 .must_inline_id_queries = device.quirks.must_inline_id_queries},
                std::move(details.originals),
                details.ahead,
                details.only_kernel};
  if (details.only_kernel.empty()) {
    work.request.precedes_faster_twin = own_twin_is_faster(device, details.is_deep);
  } else if (details.may_be_lean && has_lean_twins(device)) {
    work.request.passes.insert(compiler::kLeanPass);
  }
  background_ = programs::BackgroundBuild::start(
      details.context,
      details.only_kernel.empty() ? "the twins of a program" : "a faster twin of " + details.only_kernel,
      programs::most_builders(device), [work = std::move(work), result = result_]() mutable { *result = work(); });
}

bool has_kernel_to_check(const compiler::Facts* facts) {
  const auto is_checked = [](const compiler::KernelFacts& kernel) { return !report::is_excluded(kernel.name); };
  return facts && facts->errors.empty() && std::ranges::any_of(facts->kernels, is_checked);
}

}  // namespace clsan::twins
