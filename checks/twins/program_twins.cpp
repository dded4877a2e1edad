#include "checks/twins/program_twins.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "checks/twins/lean.h"
#include "device/abi/shadow.h"
#include "driver/callback.h"
#include "report/filter.h"
#include "report/reporter.h"
#include "shadow/objects.h"

namespace clsan::twins {
namespace {

constexpr int kMostSpecialised = 3;  // Builds for particular kernels or group sizes. The next one suits all.
constexpr size_t kMostForOneKernel = 3;
constexpr size_t kManyKernels = 64;
// The header of a deep twin's shadow memory, and the gaps that a driver may leave around it.
constexpr size_t kLocalMemoryForDeepTwin = abi::kGroupHeaderBytes + 512;

// A program may build much that it never launches, so only so many twins are begun before a launch asks for one.
constexpr int kMostAhead = 32;

// A twin takes about three times as long to build as its original, so that many builders keep up with the program.
constexpr int kBuildersForParts = 3;
// With few kernels in each, a launch seldom waits for one that never runs.
constexpr size_t kParts = 12;

constinit std::atomic<int> ordered_ahead{0};

/// On a CPU the first launch's group size makes a better twin, and PoCL builds only one program at a time. Of several
/// devices, perhaps only one is used.
const Device* device_to_build_ahead_for(const shadow::Context& context, const shadow::Analyses& analyses) {
  if (in_callback || analyses.size() != 1 || !analyses.begin()->second || ordered_ahead >= kMostAhead) return nullptr;
  const auto device = std::ranges::find(context.devices, analyses.begin()->first, &Device::handle);
  return device == context.devices.end() || device->is_cpu ? nullptr : &*device;
}

bool is_part_of_device(const shadow::Context& context, const Device& device) {
  return std::ranges::count(context.devices, device.handle, &Device::handle) == 0;
}

bool serves(const Order::Build& build, const std::string& kernel, const Wish& wish) {
  const compiler::TwinKernelInfo* twin = build ? build->find(kernel) : nullptr;
  return twin && !(build->is_lean && wish.avoids_lean_twin) && build->suits(*twin, wish.device.handle, wish.geometry);
}

compiler::GroupSize group_of(const shadow::Geometry& geometry, const Device& device) {
  const auto is_plausible = [&](size_t size) { return size <= device.max_group_size; };
  compiler::GroupSize group{};
  if (geometry.has_local && std::ranges::all_of(geometry.local, is_plausible)) {
    std::ranges::copy(geometry.local, group.begin());
  }
  return group;
}

bool is_checked_and_has_state(const Originals::value_type& kernel) {
  return kernel.second.signature->has_state && !report::is_excluded(kernel.first);
}

std::string why_nothing_was_built() {
  return in_callback ? "it was launched in a callback, where clsan builds nothing" : "its source is not analysed";
}

/// Refuses if a launch that the original takes might need another executable.
Refusal takes_every_launch(const TwinBuild& build, const OriginalKernel& original, const Device& device) {
  const shadow::Signature& signature = *original.signature;
  if (!build.find(signature.name)) return build.why_not(signature.name);
  const auto refuse = [&](std::string_view reason) {
    return fmt::format("all kernels that use program-scope variables must run in one executable, and {} {}",
                       signature.name, reason);
  };
  if (!signature.source) return refuse("is not analysed");
  Owned<cl_kernel> twin;
  if (Refusal refusal = build.create_kernel(signature, twin)) return refusal;
  const auto ask = [&]<typename Value>(Value, cl_kernel_work_group_info name) {
    return query<Value>(driver().clGetKernelWorkGroupInfo, twin.get(), device.handle, name);
  };
  if (ask(size_t{}, CL_KERNEL_WORK_GROUP_SIZE) < original.largest_group)
    return refuse("would take only smaller work-groups");
  if (!build.is_deep) return std::nullopt;
  if (std::ranges::count(signature.parameters, shadow::Parameter::Kind::local, &shadow::Parameter::kind) > 0 ||
      ask(cl_ulong{}, CL_KERNEL_LOCAL_MEM_SIZE) + kLocalMemoryForDeepTwin > device.local_memory) {
    return refuse("may leave no local memory for clsan");
  }
  return std::nullopt;
}

Refusal can_hold_state(const TwinBuild& build, const Originals& originals, const Device& device) {
  for (const auto& [name, original] : originals) {
    // Nothing is known of a kernel that is not analysed.
    if (!original.signature->has_state && original.signature->source) continue;
    if (Refusal refusal = takes_every_launch(build, original, device)) return refusal;
  }
  return std::nullopt;
}

struct OfCurrentBuild : shadow::State {
  void retire() override {
    std::shared_ptr<ProgramTwins> old;
    const std::lock_guard lock{mutex};
    old.swap(twins);
  }

  ObjectMutex mutex;
  std::shared_ptr<ProgramTwins> twins;
};

}  // namespace

std::shared_ptr<ProgramTwins> ProgramTwins::of(shadow::Program& program) {
  auto& current = program.state<OfCurrentBuild>();
  const std::lock_guard lock{current.mutex};
  if (!current.twins) current.twins = std::make_shared<ProgramTwins>(program);
  return current.twins;
}

Orders ProgramTwins::order_ahead(const shadow::Context& context, const shadow::Analyses& analyses, bool is_deep) {
  const Device* device = device_to_build_ahead_for(context, analyses);
  if (!device) return {};
  ++ordered_ahead;
  Orders orders(programs::most_builders(*device) >= kBuildersForParts ? kParts : 1);
  const auto analysis = std::make_shared<programs::SettledAnalysis>(analyses.begin()->second);
  for (size_t index = 0; index < orders.size(); ++index) {
    orders[index] =
        std::make_shared<const Order>(Order::Details{.context = context,
                                                     .device = *device,
                                                     .is_deep = is_deep,
                                                     .ahead = Order::Ahead{{index, orders.size()}, analysis}});
  }
  return orders;
}

void ProgramTwins::adopt(const Orders& orders) {
  const std::lock_guard lock{mutex_};
  orders_.insert(orders_.end(), orders.begin(), orders.end());
}

void ProgramTwins::describe_originals_once() {
  std::call_once(described_, [&] {
    for (const Device& device : program_.context->devices) {
      const auto analysis = program_.analysis(device.handle);
      const auto facts = analysis ? analysis->wait().facts : nullptr;
      if (!facts || !must_match_originals(*facts, device)) continue;
      Originals originals = describe_originals(program_, device);
      const std::lock_guard lock{mutex_};
      originals_.emplace(device.handle, std::move(originals));
    }
  });
}

void ProgramTwins::kernel_created(const shadow::Signature& signature, bool is_deep) {
  if (!signature.source) return;
  describe_originals_once();
  if (report::is_excluded(signature.name)) return;
  std::unique_lock lock{mutex_};
  const std::vector<compiler::KernelFacts>& all = signature.source->kernels;
  created_.emplace(signature.name, std::ranges::find(all, signature.name, &compiler::KernelFacts::name) - all.begin());
  kernels_in_source_ = all.size();
  if (signature.is_provable() && proofs_come_first(is_deep)) return;
  const bool is_most_of_it = Part{}.is_worth_it(*signature.source) || 2 * created_.size() > all.size();
  if ((!is_most_of_it && originals_.empty()) || std::exchange(is_too_late_for_ahead_, true)) return;
  lock.unlock();
  const Device* device = device_to_build_ahead_for(*program_.context, program_.analyses());
  if (!device) return;
  const auto is_begun = [&](const auto& each) { return each->part() && each->part()->is_worth_it(*signature.source); };
  if (!originals_on(*device) && std::ranges::any_of(orders_for({device->handle, is_deep}), is_begun)) return;
  ++ordered_ahead;
  order(*device, is_deep, "", {});
}

std::unique_lock<ProgramTwins::BuildMutex> ProgramTwins::lock_for_building() {
  return in_callback ? std::unique_lock<BuildMutex>{} : std::unique_lock{building_};
}

Orders ProgramTwins::orders_for(const Variant& variant) {
  const std::lock_guard lock{mutex_};
  Orders found;
  std::ranges::copy_if(orders_, std::back_inserter(found),
                       [&](const auto& each) { return each->variant() == variant; });
  return found;
}

// Once one kernel of a program is launched, the others that it has created are likely to follow.
void ProgramTwins::expect_created(const Orders& orders) {
  for (const auto& each : orders) {
    const std::optional<Part>& part = each->part();
    if (!part || each->is_done()) continue;
    std::unique_lock lock{mutex_};
    const bool has_created =
        std::ranges::any_of(created_, [&](const auto& kernel) { return part->has(kernel.second); });
    lock.unlock();
    if (has_created) each->expect();
  }
}

std::vector<ProgramTwins::Build> ProgramTwins::common_builds(const Device& device, bool is_deep,
                                                             const std::set<std::string>& kernels) {
  ordered_ahead = 0;
  const auto is_wanted = [&](const Part& part) {
    const std::lock_guard lock{mutex_};
    const auto may_be_in_it = [&](const std::string& kernel) {
      return !created_.contains(kernel) || part.has(created_.at(kernel));
    };
    return kernels.empty() || std::ranges::any_of(kernels, may_be_in_it);
  };
  const Orders orders = orders_for({device.handle, is_deep});
  if (!in_callback) expect_created(orders);
  std::vector<Build> builds;
  for (const auto& each : orders) {
    if (each->part() && !is_wanted(*each->part())) continue;
    if (Build build = in_callback ? each->result() : each->wait()) builds.push_back(std::move(build));
  }
  return builds;
}

bool ProgramTwins::has_enough_specialised(const Device& device, bool is_deep) {
  const auto was_on_demand = [](const auto& each) { return !each->part(); };
  return std::ranges::count_if(orders_for({device.handle, is_deep}), was_on_demand) >= kMostSpecialised;
}

const Originals* ProgramTwins::originals_on(const Device& device) {
  const std::lock_guard lock{mutex_};
  const auto found = originals_.find(device.handle);
  return found == originals_.end() ? nullptr : &found->second;
}

std::shared_ptr<const Order> ProgramTwins::order(const Device& device, bool is_deep, const std::string& only_kernel,
                                                 compiler::GroupSize group, std::set<std::string> kernels,
                                                 bool may_be_lean) {
  const auto analysis = in_callback ? nullptr : program_.analysis(device.handle);
  if (!analysis) return nullptr;
  const Originals* originals = originals_on(device);
  auto placed = std::make_shared<const Order>(Order::Details{*program_.context, device, analysis, is_deep, only_kernel,
                                                             group, originals ? *originals : Originals{}, std::nullopt,
                                                             std::move(kernels), may_be_lean});
  adopt({placed});
  return placed;
}

ProgramTwins::Build ProgramTwins::add_common(const Device& device, bool is_deep, compiler::GroupSize group,
                                             std::set<std::string> kernels) {
  const auto placed = order(device, is_deep, "", group, std::move(kernels));
  return placed ? placed->wait() : nullptr;
}

ProgramTwins::Build ProgramTwins::build_for_any_launch(const Device& device, bool is_deep) {
  for (const Build& build : common_builds(device, is_deep)) {
    if (build->kernels.empty() &&
        std::ranges::none_of(build->twin->kernels, &compiler::TwinKernelInfo::relies_on_group))
      return build;
  }
  return add_common(device, is_deep, {});
}

// A GPU's driver compiles every kernel to the end. A CPU's does most of its work only on those that are launched.
bool ProgramTwins::builds_in_parts(const Device& device) {
  if (originals_on(device)) return false;
  const std::lock_guard lock{mutex_};
  return !device.is_cpu || (kernels_in_source_ > kManyKernels && 2 * created_.size() < kernels_in_source_);
}

ProgramTwins::Build ProgramTwins::build_for_created(const Device& device, bool is_deep) {
  std::unique_lock lock{mutex_};
  is_too_late_for_ahead_ = true;
  std::set<std::string> missing;
  for (const auto& [kernel, position] : created_) missing.insert(kernel);
  lock.unlock();
  const auto builds = common_builds(device, is_deep, missing);
  std::erase_if(missing, [&](const std::string& kernel) {
    return std::ranges::any_of(builds, [&](const Build& build) { return build->is_meant_for(kernel); });
  });
  if (missing.empty()) return builds.empty() ? nullptr : builds.back();
  if (has_enough_specialised(device, is_deep)) missing.clear();
  return add_common(device, is_deep, {}, std::move(missing));
}

ProgramTwins::Build ProgramTwins::choose_common(const std::string& kernel, const Wish& wish) {
  for (const Build& build : common_builds(wish.device, wish.is_deep, {kernel})) {
    if (build->is_meant_for(kernel) && (!build->find(kernel) || serves(build, kernel, wish))) return build;
  }
  if (has_enough_specialised(wish.device, wish.is_deep)) return add_common(wish.device, wish.is_deep, {});
  if (builds_in_parts(wish.device)) {
    Build part = build_for_created(wish.device, wish.is_deep);
    if (part && part->is_meant_for(kernel)) return part;
  }
  return add_common(wish.device, wish.is_deep, group_of(wish.geometry, wish.device));
}

std::shared_ptr<const Order> ProgramTwins::order_faster(const Offer& common, const Wish& wish) {
  const std::string& kernel = common.kernel->name;
  const Orders own = orders_for({wish.device.handle, wish.is_deep, kernel});
  if (!own.empty()) {
    if (!own.back()->is_done()) return own.back();
    const Build last = own.back()->result();
    if (serves(last, kernel, wish)) return own.back();
    if (own.size() >= kMostForOneKernel || !last || !last->find(kernel)) return nullptr;
  }
  const bool may_be_lean = !wish.is_deep || (!wish.avoids_lean_twin &&
                                             can_be_lean_and_deep(*common.build->twin, *common.kernel, wish.geometry));
  auto placed = order(wish.device, wish.is_deep, kernel, group_of(wish.geometry, wish.device), {}, may_be_lean);
  // The program may release a sub-device while its context lives on.
  if (placed && (config::current().wait_for_twins || is_part_of_device(*program_.context, wish.device)))
    std::ignore = placed->wait();
  return placed;
}

Choice ProgramTwins::build_for(const std::string& kernel, const Wish& wish) {
  const auto offer_of = [&](const Build& build) { return Offer{build.get(), build->find(kernel)}; };
  for (const auto& own : orders_for({wish.device.handle, wish.is_deep, kernel})) {
    if (!wish.avoids_own_build && serves(own->result(), kernel, wish)) return {offer_of(own->result())};
  }
  const auto building = lock_for_building();
  const Build build = choose_common(kernel, wish);
  if (!build) return {{.refusal = why_nothing_was_built()}};
  const Offer common = offer_of(build);
  if (!common.kernel) return {{.refusal = build->why_not(kernel)}};

  if (wish.counts_as_work) build->count_work(*common.kernel, wish.geometry);
  if (wish.avoids_own_build || !build->should_specialise(*common.kernel, wish.geometry, wish.work_for_own_build))
    return {common};
  // A lean twin cannot tell lockstep from other races, and has to be told whether the kernel relies on it.
  const Offer for_now{.build = common.build, .kernel = common.kernel, .expects_faster = true};
  if (wish.is_deep && common.kernel->may_rely_on_lockstep && !wish.is_judged) return {for_now};
  const auto faster = order_faster(common, wish);
  if (!faster) build->never_specialise(*common.kernel);
  if (faster && serves(faster->result(), kernel, wish)) return {offer_of(faster->result())};
  return {faster && !faster->is_done() ? for_now : common, faster};
}

Choice ProgramTwins::ready_build_for(const std::string& kernel, const Wish& wish) {
  const std::string only_kernel = wish.avoids_own_build ? "" : kernel;
  const auto choose = [&]() -> std::optional<Choice> {
    size_t tried = 0;
    std::shared_ptr<const Order> under_way;
    for (const auto& each : orders_for({wish.device.handle, false, only_kernel})) {
      if (!each->is_done()) under_way = each;
      const Build build = each->result();
      if (serves(build, kernel, wish)) return Choice{{build.get(), build->find(kernel)}};
      if (build && build->is_meant_for(kernel)) tried += build->find(kernel) ? 1 : kMostForOneKernel;
    }
    // Builds for a sub-device have to be waited for.
    const bool may_order =
        !under_way && tried < kMostForOneKernel && !is_part_of_device(*program_.context, wish.device);
    return may_order ? std::nullopt : std::optional{Choice{{.expects_faster = under_way != nullptr}, under_way}};
  };
  if (const auto choice = choose()) return *choice;
  const std::unique_lock building{building_, std::try_to_lock};
  if (!building) return {};
  const auto placed =
      choose() ? nullptr : order(wish.device, false, only_kernel, group_of(wish.geometry, wish.device), {kernel});
  if (placed && config::current().wait_for_twins) std::ignore = placed->wait();
  return choose().value_or(Choice{});
}

StateHolder ProgramTwins::choose_state_holder(const Device& device, bool may_be_deep) {
  const Originals* originals = originals_on(device);
  // Some drivers give sub-devices one copy of the variables, and others one each.
  if (is_part_of_device(*program_.context, device)) {
    return {.refusal = "it has program-scope variables, and runs on a part of its context's device"};
  }
  if (!originals || std::ranges::none_of(*originals, is_checked_and_has_state)) {
    return {.refusal = "the driver did not list the kernels that share its program-scope variables"};
  }
  if (shadow::visibility().unseen_launches || !shadow::visibility().tracks_all(shadow::ObjectType::queue)) {
    return {.refusal = "it has program-scope variables, and the program can reach them through an extension"};
  }
  std::string last_refusal;
  for (const bool is_deep : {true, false}) {
    if (is_deep && !may_be_deep) continue;
    try {
      Build build = build_for_any_launch(device, is_deep);
      const Refusal refusal = build ? can_hold_state(*build, *originals, device) : why_nothing_was_built();
      if (!refusal) return {std::move(build), last_refusal};
      last_refusal = *refusal;
    } catch (const std::exception& failure) {
      last_refusal = failure.what();
    }
  }
  return {.refusal = last_refusal};
}

const StateHolder& ProgramTwins::state_holder(const Device& device, bool may_be_deep) {
  std::unique_lock lock{mutex_};
  if (const auto chosen = state_holders_.find(device.handle); chosen != state_holders_.end()) return chosen->second;
  lock.unlock();
  const auto building = lock_for_building();
  StateHolder holder = choose_state_holder(device, may_be_deep);
  lock.lock();
  // Another thread may have chosen meanwhile, and then its choice stands.
  return state_holders_.try_emplace(device.handle, std::move(holder)).first->second;
}

bool ProgramTwins::has_state_in_twin() {
  const std::lock_guard lock{mutex_};
  return std::ranges::any_of(state_holders_, [](const auto& each) { return each.second.twin != nullptr; });
}

void ProgramTwins::prepare_for_callbacks(const Device& device, bool may_be_deep) {
  std::unique_lock lock{mutex_};
  const size_t created = created_.size();
  if (const auto last = prepared_.find(device.handle); last != prepared_.end() && last->second == created) return;
  lock.unlock();
  const auto analysis = program_.analysis(device.handle);
  const auto facts = analysis ? analysis->wait().facts : nullptr;
  if (has_kernel_to_check(facts.get())) {
    const Originals* originals = originals_on(device);
    // The program's first kernel brings them, and another call of this function.
    if (!originals && must_match_originals(*facts, device)) return;
    if (originals && std::ranges::any_of(*originals, is_checked_and_has_state)) state_holder(device, may_be_deep);
    const auto building = lock_for_building();
    const auto build = [&](bool is_deep) {
      return builds_in_parts(device) ? build_for_created(device, is_deep) : build_for_any_launch(device, is_deep);
    };
    const Build deep = may_be_deep ? build(true) : nullptr;
    if (!deep || !deep->program) build(false);
  }
  lock.lock();
  prepared_[device.handle] = created;
}

}  // namespace clsan::twins
