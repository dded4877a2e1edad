#include "checks/twins/program_twins.h"

#include <fmt/format.h>

#include <algorithm>

#include "checks/twins/findings/decoders.h"
#include "device/abi/shadow.h"
#include "driver/callback.h"
#include "report/filter.h"
#include "report/reporter.h"
#include "shadow/objects.h"

namespace clsan::twins {
namespace {

constexpr size_t kMostSpecialised = 3;  // Builds for particular group sizes. The next one suits all.
constexpr size_t kMostForOneKernel = 3;
// The header of a deep twin's shadow memory, and the gaps that a driver may leave around it.
constexpr size_t kLocalMemoryForDeepTwin = abi::kGroupHeaderBytes + 512;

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

void ProgramTwins::kernel_created(const shadow::Signature& signature) {
  if (!signature.source) return;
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

std::unique_lock<ProgramTwins::BuildMutex> ProgramTwins::lock_for_building() {
  return in_callback ? std::unique_lock<BuildMutex>{} : std::unique_lock{building_};
}

std::vector<ProgramTwins::Build> ProgramTwins::builds_for(const Device& device, bool is_deep,
                                                          const std::string& only_kernel) {
  const std::lock_guard lock{mutex_};
  std::vector<Build> found;
  std::ranges::copy_if(builds_, std::back_inserter(found), [&](const Build& build) {
    return build->device == device.handle && build->is_deep == is_deep && build->only_kernel == only_kernel;
  });
  return found;
}

const Originals* ProgramTwins::originals_on(const Device& device) {
  const std::lock_guard lock{mutex_};
  const auto found = originals_.find(device.handle);
  return found == originals_.end() ? nullptr : &found->second;
}

ProgramTwins::Build ProgramTwins::add(const Device& device, bool is_deep, const std::string& only_kernel,
                                      compiler::GroupSize group) {
  const auto analysis = in_callback ? nullptr : program_.analysis(device.handle);
  if (!analysis) return nullptr;
  const Originals* originals = originals_on(device);
  Build build = build_twin({.program = analysis->self_contained(),
                            .largest_group = group,
                            .only_kernel = only_kernel,
                            .is_for_gpu = !device.is_cpu,
                            .passes = passes_for(config::current(), device, is_deep),
                            .has_64_bit_atomics = device.has_64_bit_atomics},
                           originals ? *originals : Originals{}, *program_.context, device);
  const std::lock_guard lock{mutex_};
  return builds_.emplace_back(std::move(build));
}

ProgramTwins::Build ProgramTwins::build_for_any_launch(const Device& device, bool is_deep) {
  for (const Build& build : builds_for(device, is_deep, "")) {
    if (std::ranges::none_of(build->twin->kernels, &compiler::TwinKernelInfo::relies_on_group)) return build;
  }
  return add(device, is_deep, "", {});
}

ProgramTwins::Build ProgramTwins::choose(const std::string& kernel, const Wish& wish) {
  const Device& device = wish.device;
  const auto suits = [&](const Build& build) {
    const compiler::TwinKernelInfo* twin = build ? build->find(kernel) : nullptr;
    return twin && build->suits(*twin, device.handle, wish.geometry);
  };
  const auto building = lock_for_building();
  const auto own = builds_for(device, wish.is_deep, kernel);
  if (const auto found = std::ranges::find_if(own, suits); found != own.end()) return *found;
  const auto common = builds_for(device, wish.is_deep, "");
  const auto found =
      std::ranges::find_if(common, [&](const Build& each) { return !each->find(kernel) || suits(each); });
  const compiler::GroupSize group = group_of(wish.geometry, device);
  if (found == common.end())
    return add(device, wish.is_deep, "", common.size() < kMostSpecialised ? group : compiler::GroupSize{});
  const TwinBuild& build = **found;
  const compiler::TwinKernelInfo* twin = build.find(kernel);
  if (twin) build.count_work(*twin, wish.geometry);
  if (!twin || !build.should_specialise(*twin, wish.geometry, wish.work_for_own_build)) return *found;
  if (own.size() < kMostForOneKernel) {
    if (auto faster = add(device, wish.is_deep, kernel, group); suits(faster)) return faster;
  }
  build.never_specialise(*twin);
  return *found;
}

Offer ProgramTwins::build_for(const std::string& kernel, const Wish& wish) {
  const Build build = choose(kernel, wish);
  if (!build) return {.refusal = why_nothing_was_built()};
  const compiler::TwinKernelInfo* twin = build->find(kernel);
  return twin ? Offer{build.get(), twin} : Offer{.refusal = build->why_not(kernel)};
}

StateHolder ProgramTwins::choose_state_holder(const Device& device, bool may_be_deep) {
  const Originals* originals = originals_on(device);
  // Some drivers give sub-devices one copy of the variables, and others one each.
  if (std::ranges::count(program_.context->devices, device.handle, &Device::handle) == 0) {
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
  if (prepared_.contains(device.handle)) return;
  lock.unlock();
  const auto analysis = program_.analysis(device.handle);
  const auto facts = analysis ? analysis->wait().facts : nullptr;
  const auto is_checked = [](const compiler::KernelFacts& kernel) { return !report::is_excluded(kernel.name); };
  if (facts && facts->errors.empty() && std::ranges::any_of(facts->kernels, is_checked)) {
    const Originals* originals = originals_on(device);
    // The program's first kernel brings them, and another call of this function.
    if (!originals && must_match_originals(*facts, device)) return;
    if (originals && std::ranges::any_of(*originals, is_checked_and_has_state)) state_holder(device, may_be_deep);
    const auto building = lock_for_building();
    const Build deep = may_be_deep ? build_for_any_launch(device, true) : nullptr;
    if (!deep || !deep->program) build_for_any_launch(device, false);
  }
  lock.lock();
  prepared_.insert(device.handle);
}

}  // namespace clsan::twins
