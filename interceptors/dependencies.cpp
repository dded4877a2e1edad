// Most contexts only ever have one in-order queue, where no dependency can be missing. Their commands are still kept
// for the day that a second queue appears, but as cheaply as can be: uses are stored without being compared, a command
// gets its place in the order only if something will refer to it, and a launch stands for its exact repeats.

#include "interceptors/dependencies.h"

#include <algorithm>
#include <vector>

#include "checks/dependencies/footprint.h"
#include "checks/dependencies/history.h"
#include "checks/dependencies/use_while_mapped.h"
#include "interceptors/mirror.h"
#include "interceptors/ordering.h"
#include "launch/trackers.h"
#include "report/attempt.h"

namespace clsan::interceptors {

using shadow::Memory;

struct Dependencies::Pending {
  struct Target {
    std::shared_ptr<Memory> whole;
    dependencies::Use use;
  };

  /// Gives the command its place in the order, unless it has one. False if the order is no longer followed.
  bool place() noexcept {
    // A command without a place may have been the link between two others.
    if (!command && !report::attempt([&] { command = place_command(queue, waits, fence); })) {
      queue.context->knows_order = false;
    }
    return command != nullptr;
  }

  const shadow::Queue& queue;
  std::span<const cl_event> waits;
  dependencies::Fence fence;
  std::shared_ptr<dependencies::Enqueued> command;
  std::vector<Target> targets;
  const void* mapped_to = nullptr;
  bool is_unmap = false;
  bool has_event = false;
};

namespace {

using shadow::MemoryType;
using Pending = Dependencies::Pending;

/// Null unless this thread is in an enqueue whose order is followed.
constinit thread_local Pending* current = nullptr;

/// Guarded by the mutex of its memory.
struct MemoryState : shadow::Attachment {
  dependencies::History history;
  dependencies::OpenMaps maps;
  std::uint64_t stacks_wanted = 0;
};

MemoryState& state_of(Memory& whole) {
  if (!whole.uses) whole.uses = std::make_shared<MemoryState>();
  return static_cast<MemoryState&>(*whole.uses);
}

/// Null for memory that commands may share with no order between them.
std::shared_ptr<Memory> judged_whole(const std::shared_ptr<Memory>& memory) {
  if (!current || !memory || !memory->alive() || memory->context != current->queue.context) return nullptr;
  auto whole = shadow::whole_of(memory);
  const bool has_atomics = whole->memory_type == MemoryType::svm && (whole->flags & CL_MEM_SVM_ATOMICS);
  return whole->memory_type == MemoryType::pipe || has_atomics ? nullptr : std::move(whole);
}

void add_transfer(Does does, const std::shared_ptr<Memory>& memory, const shadow::Rectangle& rectangle) {
  if (!memory || std::ranges::count(rectangle.region, size_t{0}) > 0) return;
  dependencies::Use use = dependencies::transfer_use(*memory, rectangle, does == Does::write);
  Mirror::before_use(*memory, use.extent);
  if (auto whole = judged_whole(memory)) {
    report::attempt([&] { current->targets.push_back({std::move(whole), std::move(use)}); });
  }
}

shadow::Rectangle linear(size_t offset, size_t size) { return {{offset, 0, 0}, {size, 1, 1}, 0, 0}; }

/// Levels share their coordinates, and kernels choose among them.
bool has_mip_levels(const Memory& memory) {
  return memory.memory_type == MemoryType::image &&
         query<cl_uint>(driver().clGetImageInfo, static_cast<cl_mem>(memory.handle), CL_IMAGE_NUM_MIP_LEVELS) > 1;
}

void add_argument(const shadow::Kernel& kernel, std::uint32_t index) {
  const shadow::Argument& argument = kernel.arguments->list[index];
  const shadow::Parameter& parameter = kernel.signature->parameters[index];
  // Without its type, the argument may be a number that merely equalled a handle.
  if (!argument.memory() || parameter.kind == shadow::Parameter::Kind::unknown) return;
  auto whole = judged_whole(std::static_pointer_cast<Memory>(argument.object));
  if (!whole || has_mip_levels(*whole)) return;
  dependencies::Use use = dependencies::argument_use(parameter, argument, index);
  if (use.reads || use.writes) current->targets.push_back({std::move(whole), std::move(use)});
}

/// A kernel whose accesses are all known leaves the mirrors of other regions alone, which spares their upkeep.
void share_mirrors(const shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  if (!kernel.signature->lists_all_accesses) return uses_unjudged(kernel);
  const auto launch = std::make_shared<dependencies::Enqueued>(
      dependencies::Enqueued{.signature = kernel.signature, .arguments = kernel.arguments, .geometry = geometry});
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const shadow::Argument& argument = kernel.arguments->list[index];
    if (!argument.memory()) continue;
    dependencies::Use use = dependencies::argument_use(kernel.signature->parameters[index], argument, index);
    use.command = launch;
    for (const dependencies::AccessedRange& accessed : dependencies::footprint_of(use).ranges)
      Mirror::before_use(*argument.memory(), accessed.range.value_or(use.extent));
  }
}

/// A stack costs more than all the rest of the check, and a fault in a loop shows in its first rounds.
bool is_stack_due(const Pending& pending, bool blocking) {
  constexpr std::uint64_t kStacksForOneQueue = 256;
  constexpr std::uint64_t kStacksForEachMemory = 4096;
  // A blocking command is over, so no later finding will want its stack.
  if (blocking && !pending.mapped_to) return false;
  if (report::needs_every_stack()) return true;
  if (!pending.queue.context->may_overlap && !pending.mapped_to) {
    return pending.command->stamp.number <= kStacksForOneQueue;
  }
  return std::ranges::any_of(pending.targets, [](const Pending::Target& target) {
    const std::lock_guard lock{target.whole->mutex};
    return target.whole->alive() && state_of(*target.whole).stacks_wanted++ < kStacksForEachMemory;
  });
}

void submit(std::optional<report::Finding>& finding, const char* label, const dependencies::Enqueued& command) {
  if (!finding) return;
  finding->stacks.insert(finding->stacks.begin(), {label, command.at.empty() ? report::Stack::capture() : command.at});
  report::submit(*finding);
}

void check_and_keep(Pending& pending, bool blocking) {
  const shadow::Context& context = *pending.queue.context;
  if (is_stack_due(pending, blocking)) pending.command->at = report::Stack::capture();
  const dependencies::VectorClock over = seen_by_host(context);
  const bool is_judged = !pending.command->stamp.awaits_user_event;
  for (auto& [whole, use] : pending.targets) {
    use.command = pending.command;
    use.is_map = pending.mapped_to != nullptr;
    std::unique_lock lock{whole->mutex};
    if (!whole->alive()) continue;
    MemoryState& state = state_of(*whole);
    auto while_mapped = is_judged && !pending.is_unmap ? state.maps.check(*whole, use) : std::nullopt;
    if (use.is_map && !whole->is_fine_grained()) state.maps.open(pending.mapped_to, use);
    std::optional<report::Finding> unordered;
    if (is_judged && config::current().dependencies) {
      if (context.may_overlap) {
        unordered = state.history.add(*whole, std::move(use), over);
      } else {
        state.history.append(std::move(use), over);
      }
    }
    lock.unlock();
    submit(while_mapped, "command enqueued at", *pending.command);
    submit(unordered, "later command enqueued at", *pending.command);
  }
  // An event would let the host wait for this launch and not for its repeats.
  if (is_judged && pending.command->signature && !pending.has_event && !context.may_overlap) {
    allow_repeats(pending.queue, pending.command);
  }
}

}  // namespace

void uses(Does does, cl_mem buffer, size_t offset, size_t size) {
  add_transfer(does, shadow::find(buffer), linear(offset, size));
}

void uses(Does does, cl_mem buffer, const std::optional<shadow::Rectangle>& rectangle) {
  if (rectangle) add_transfer(does, shadow::find(buffer), *rectangle);
}

void uses_image(Does does, cl_mem image, const size_t* origin, const size_t* region) {
  const auto memory = origin && region ? shadow::find(image) : nullptr;
  if (!memory || has_mip_levels(*memory)) return;
  add_transfer(does, memory, {{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}, 0, 0});
}

void uses_svm(Does does, const void* pointer, size_t size) {
  const auto memory = current ? shadow::look_up_svm(pointer) : nullptr;
  const size_t offset = memory ? reinterpret_cast<std::uintptr_t>(pointer) - memory->address : 0;
  if (memory && offset < memory->size) add_transfer(does, memory, linear(offset, size));
}

void uses_unjudged(const Memory* memory) {
  if (!memory) return;
  const auto begin = static_cast<std::int64_t>(memory->origin);
  Mirror::before_use(*memory, {begin, begin + static_cast<std::int64_t>(memory->size)});
}

void uses_unjudged(const shadow::Kernel& kernel) {
  if (!Mirror::any_is_open()) return;
  for (const shadow::Argument& argument : kernel.arguments->list) uses_unjudged(argument.memory());
}

void uses_arguments(const shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  if (Mirror::any_is_open()) report::attempt([&] { share_mirrors(kernel, geometry); });
  if (!current || !geometry.has_global || geometry.work_items() == 0) return;
  if ((!current->command && is_repeat(current->queue, *kernel.arguments, geometry)) || !current->place()) return;
  dependencies::Enqueued& command = *current->command;
  command.signature = kernel.signature;
  command.arguments = kernel.arguments;
  command.geometry = geometry;
  command.launch = launch::counters().launches + 1;
  report::attempt([&] {
    current->targets.reserve(kernel.arguments->list.size());
    for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) add_argument(kernel, index);
  });
}

void mapped_to(const void* pointer) {
  if (current) current->mapped_to = pointer;
}

void unmaps(const std::shared_ptr<Memory>& memory, const void* pointer) {
  const auto whole = shadow::whole_of(memory);
  if (!whole) return;
  if (current) current->is_unmap = true;
  report::attempt([&] {
    const std::lock_guard lock{whole->mutex};
    auto map = whole->uses ? state_of(*whole).maps.close(pointer) : std::nullopt;
    if (map && map->writes && judged_whole(memory)) current->targets.push_back({whole, std::move(*map)});
  });
}

void calls_program() {
  if (current && current->place()) host_sees(*current->queue.context, current->command->stamp, CL_COMPLETE);
}

Dependencies::Dependencies(const shadow::Queue* queue, std::span<const cl_event> waits, dependencies::Fence fence)
    : outer_(current) {
  if (queue && is_followed(*queue->context)) {
    if (!report::attempt([&] { pending_ = std::make_unique<Pending>(Pending{*queue, waits, fence}); })) {
      queue->context->knows_order = false;
    } else if ((queue->context->may_overlap || !waits.empty()) && !pending_->place()) {
      pending_.reset();
    }
  }
  current = pending_.get();
}

Dependencies::~Dependencies() { current = outer_; }

std::shared_ptr<shadow::Attachment> Dependencies::order_for_event() {
  if (!pending_ || !pending_->place()) return nullptr;
  pending_->has_event = true;
  return interceptors::order_for_event(pending_->command->stamp);
}

void Dependencies::end(cl_int status, bool blocking) {
  const bool has_uses = pending_ && status == CL_SUCCESS && !pending_->targets.empty();
  if (!pending_ || (!blocking && !has_uses) || !pending_->place()) return;
  if (blocking) host_sees(*pending_->queue.context, pending_->command->stamp, CL_COMPLETE);
  if (has_uses) report::attempt([&] { check_and_keep(*pending_, blocking); });
}

}  // namespace clsan::interceptors
