#include "interceptors/dependencies.h"

#include <algorithm>
#include <vector>

#include "checks/history.h"
#include "interceptors/ordering.h"
#include "launch/watches.h"
#include "report/attempt.h"

namespace clsan::interceptors {

using shadow::Memory;

struct Dependencies::Pending {
  struct Target {
    std::shared_ptr<Memory> whole;
    checks::Use use;
  };

  const shadow::Context& context;
  std::shared_ptr<checks::Enqueued> command;
  std::vector<Target> targets;
};

namespace {

using Form = Memory::Form;

/// Null unless this thread is in an enqueue whose order is followed.
constinit thread_local Dependencies::Pending* current = nullptr;

/// Guarded by the mutex of its memory.
struct MemoryState : shadow::Attachment {
  struct WriteMap {
    const void* pointer;
    checks::Use use;
  };

  checks::History history;
  std::vector<WriteMap> write_maps;
  std::uint64_t stacks_wanted = 0;
};

MemoryState& state_of(Memory& whole) {
  if (!whole.uses) whole.uses = std::make_shared<MemoryState>();
  return static_cast<MemoryState&>(*whole.uses);
}

/// Null for memory that commands may share with no order between them.
std::shared_ptr<Memory> whole_of(std::shared_ptr<Memory> memory) {
  if (!memory || !memory->alive() || memory->context.get() != &current->context) return nullptr;
  if (memory->form == Form::pipe || (memory->form == Form::svm && (memory->flags & CL_MEM_SVM_ATOMICS))) return nullptr;
  return memory->form == Form::sub_buffer ? std::static_pointer_cast<Memory>(memory->owner) : std::move(memory);
}

void add_transfer(Does does, const std::shared_ptr<Memory>& memory, const checks::Rectangle& rectangle) {
  auto whole = whole_of(memory);
  if (!whole || std::ranges::count(rectangle.region, size_t{0}) > 0) return;
  report::attempt([&] {
    current->targets.push_back({std::move(whole), checks::transfer_use(*memory, rectangle, does == Does::write)});
  });
}

checks::Rectangle linear(size_t offset, size_t size) { return {{offset, 0, 0}, {size, 1, 1}, 0, 0}; }

/// Levels share their coordinates, and kernels choose among them.
bool has_mip_levels(const Memory& memory) {
  return memory.form == Form::image &&
         shadow::query<cl_uint>(shadow::driver().clGetImageInfo, static_cast<cl_mem>(memory.handle),
                                CL_IMAGE_NUM_MIP_LEVELS) > 1;
}

void add_argument(const shadow::Kernel& kernel, std::uint32_t index) {
  const shadow::Argument& argument = kernel.arguments->list[index];
  const shadow::Parameter& parameter = kernel.signature->parameters[index];
  // Without its type, the argument may be a number that merely equalled a handle.
  if (!argument.memory() || parameter.takes == shadow::Parameter::Takes::unknown) return;
  auto whole = whole_of(std::static_pointer_cast<Memory>(argument.object));
  if (!whole || has_mip_levels(*whole)) return;
  checks::Use use = checks::argument_use(parameter, argument, index);
  if (whole->form == Form::image) {
    use.writes = shadow::query<cl_uint>(shadow::driver().clGetKernelArgInfo, static_cast<cl_kernel>(kernel.handle),
                                        index, CL_KERNEL_ARG_ACCESS_QUALIFIER) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    use.reads = !use.writes;
  }
  if (use.reads || use.writes) current->targets.push_back({std::move(whole), std::move(use)});
}

/// A stack costs more than all the rest of the check, and a fault in a loop shows in its first rounds.
bool is_stack_due(const Dependencies::Pending::Target& target) {
  constexpr std::uint64_t kStacksForEachMemory = 4096;
  Memory& whole = *target.whole;
  const std::lock_guard lock{whole.mutex};
  return report::needs_every_stack() || (whole.alive() && state_of(whole).stacks_wanted++ < kStacksForEachMemory);
}

void check(Dependencies::Pending& pending, bool blocking) {
  // A blocking command is over, so no later finding will want its stack.
  if (!blocking && std::ranges::any_of(pending.targets, is_stack_due)) pending.command->at = report::Stack::capture();
  const checks::Clock over = seen_by_host(pending.context);
  for (const auto& [whole, use] : pending.targets) {
    checks::Use own = use;
    own.command = pending.command;
    std::unique_lock lock{whole->mutex};
    auto finding = whole->alive() ? state_of(*whole).history.add(*whole, std::move(own), over) : std::nullopt;
    lock.unlock();
    if (!finding) continue;
    const report::Stack stack = pending.command->at.empty() ? report::Stack::capture() : pending.command->at;
    finding->stacks.insert(finding->stacks.begin(), {"later command enqueued at", stack});
    report::submit(*finding);
  }
}

}  // namespace

void uses(Does does, cl_mem buffer, size_t offset, size_t size) {
  if (current) add_transfer(does, shadow::find(buffer), linear(offset, size));
}

void uses(Does does, cl_mem buffer, const std::optional<checks::Rectangle>& rectangle) {
  if (current && rectangle) add_transfer(does, shadow::find(buffer), *rectangle);
}

void uses_image(Does does, cl_mem image, const size_t* origin, const size_t* region) {
  const auto memory = current && origin && region ? shadow::find(image) : nullptr;
  if (!memory || has_mip_levels(*memory)) return;
  add_transfer(does, memory, {{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}, 0, 0});
}

void uses_svm(Does does, const void* pointer, size_t size) {
  const auto memory = current ? shadow::recall_svm(pointer) : nullptr;
  const size_t offset = memory ? reinterpret_cast<std::uintptr_t>(pointer) - memory->address : 0;
  if (memory && offset < memory->size) add_transfer(does, memory, linear(offset, size));
}

void uses_arguments(const shadow::Kernel& kernel, const launch::Geometry& geometry) {
  if (!current || !geometry.has_global || geometry.work_items() == 0) return;
  checks::Enqueued& command = *current->command;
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
  constexpr size_t kMostMaps = 64;
  if (!current || !pointer || current->targets.empty() || !current->targets.back().use.writes) return;
  report::attempt([&] {
    const auto& [whole, use] = current->targets.back();
    const std::lock_guard lock{whole->mutex};
    auto& maps = state_of(*whole).write_maps;
    if (maps.size() < kMostMaps) maps.push_back({pointer, use});
  });
}

void unmaps(const std::shared_ptr<Memory>& memory, const void* pointer) {
  const auto whole = current ? whole_of(memory) : nullptr;
  if (!whole) return;
  report::attempt([&] {
    const std::lock_guard lock{whole->mutex};
    auto& maps = state_of(*whole).write_maps;
    const auto map = std::ranges::find(maps, pointer, &MemoryState::WriteMap::pointer);
    if (map == maps.end()) return;
    current->targets.push_back({whole, map->use});
    maps.erase(map);
  });
}

void calls_program() {
  if (current) host_sees(current->context, current->command->stamp, CL_COMPLETE);
}

Dependencies::Dependencies(const shadow::Queue* queue, std::span<const cl_event> waits, checks::Fence fence)
    : outer_(current) {
  if (queue && is_followed(*queue->context)) {
    const bool is_placed = report::attempt([&] {
      auto command = place_command(*queue, waits, fence);
      if (command) pending_ = std::make_unique<Pending>(Pending{*queue->context, std::move(command), {}});
    });
    // The command may have been the link between two others.
    if (!is_placed) queue->context->may_overlap = false;
  }
  current = pending_.get();
}

Dependencies::~Dependencies() { current = outer_; }

std::shared_ptr<shadow::Attachment> Dependencies::for_event() const {
  return pending_ ? order_for_event(pending_->command->stamp) : nullptr;
}

void Dependencies::end(cl_int status, bool blocking) {
  if (!pending_) return;
  const checks::Stamp& stamp = pending_->command->stamp;
  if (blocking) host_sees(pending_->context, stamp, CL_COMPLETE);
  if (status != CL_SUCCESS || stamp.is_gated || pending_->targets.empty()) return;
  report::attempt([&] { check(*pending_, blocking); });
}

}  // namespace clsan::interceptors
