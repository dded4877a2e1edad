#include "launch/stand_ins.h"

#include <fmt/format.h>

#include <algorithm>

#include "launch/queue_tracker.h"
#include "report/reporter.h"

namespace clsan::launch {
namespace {

using shadow::Memory;

constexpr size_t kLargest = size_t{256} << 20;

cl_mem handle_of(const Memory& memory) { return static_cast<cl_mem>(memory.handle); }

bool lacks_own_zones(const Memory& memory) {
  if (memory.memory_type == shadow::MemoryType::sub_buffer) return true;
  const bool is_all_of_padded_svm = memory.whole().allocation && memory.size == memory.whole_size;
  return memory.memory_type == shadow::MemoryType::buffer && (memory.flags & CL_MEM_USE_HOST_PTR) &&
         !is_all_of_padded_svm;
}

/// The whole, also for an image that was made from a buffer.
const Memory& root_of(const Memory& memory) {
  const Memory* root = &memory;
  while (root->owner && root->owner->type == shadow::ObjectType::memory)
    root = static_cast<const Memory*>(root->owner.get());
  return root->whole();
}

bool may_overlap(const Memory& a, const Memory& b) {
  if (&a == &b || &root_of(a) != &root_of(b)) return false;
  return b.memory_type == shadow::MemoryType::image || (a.origin < b.origin + b.size && b.origin < a.origin + a.size);
}

/// Copying back would undo what anything else wrote to the buffer meanwhile.
const char* obstacle(const Memory& memory, const shadow::Kernel& kernel, const shadow::Queue& queue) {
  const auto overlaps = [&](const shadow::Argument& other) {
    return other.memory() && may_overlap(memory, *other.memory());
  };
  if (!config::current().stand_ins) return "the stand-ins option is off";
  if (queue.out_of_order || queue.context->queues > 1) return "the context has several queues, or one out of order";
  if (memory.size > kLargest) return "they are larger than 256 MiB";
  if (kernel.signature->launches >= kWarmUpLaunches) return "a kernel has had its first 256 launches";
  if (std::ranges::any_of(kernel.arguments->list, overlaps) ||
      std::ranges::any_of(kernel.arguments->indirect, overlaps)) {
    return "another argument shares their memory";
  }
  if (memory.whole().open_maps > 0 || memory.is_fine_grained()) return "the host may be using their memory";
  return nullptr;
}

std::shared_ptr<Memory> stand_in_for(Memory& original) {
  const std::lock_guard lock{original.mutex};
  if (original.stand_in) return original.stand_in;
  auto copy = std::make_shared<Memory>(original.memory_type);
  copy->context = original.context;
  copy->created_at = original.created_at;
  copy->whole_size = copy->size = original.size;
  copy->flags = original.flags;
  copy->allocation = shadow::Allocation::buffer(*original.context, 0, original.size, nullptr);
  copy->handle = copy->allocation->own_view();
  copy->address = copy->allocation->address();
  return original.stand_in = copy;
}

}  // namespace

StandIns::StandIns(shadow::Kernel& kernel, const shadow::Queue& queue)
    : kernel_(kernel), queue_(static_cast<cl_command_queue>(queue.handle)), arguments_(kernel.arguments) {
  const auto go_without = [](const char* reason) {
    report::note(
        {fmt::format("Writes past sub-buffers and CL_MEM_USE_HOST_PTR buffers can go unseen when {}.", reason)});
  };
  for (size_t index = 0; index < arguments_->list.size(); ++index) {
    const shadow::Parameter& parameter = kernel.signature->parameters[index];
    Memory* memory = arguments_->list[index].memory();
    if (!memory || !lacks_own_zones(*memory) || !parameter.takes_buffer() || !parameter.may_write) continue;
    // Threads may enqueue one kernel at once, and must not see each other's stand-ins.
    if (!lock_) lock_ = std::unique_lock{kernel.launching};
    if (parameter.is_const || (memory->flags & CL_MEM_READ_ONLY)) continue;
    if (std::ranges::any_of(pairs_, [&](const Pair& pair) { return pair.original.get() == memory; })) continue;
    if (const char* reason = obstacle(*memory, kernel, queue)) {
      go_without(reason);
      continue;
    }
    try {
      pairs_.push_back({std::static_pointer_cast<Memory>(arguments_->list[index].object), stand_in_for(*memory)});
    } catch (const std::exception& reason) {
      go_without(reason.what());
    }
  }
}

StandIns::~StandIns() {
  if (arguments_ != kernel_.arguments) set_arguments(*kernel_.arguments);
}

void StandIns::set_arguments(const shadow::Arguments& to) const {
  for (cl_uint index = 0; index < to.list.size(); ++index) {
    if (arguments_->list[index].object == kernel_.arguments->list[index].object) continue;
    driver().clSetKernelArg(static_cast<cl_kernel>(kernel_.handle), index, sizeof(cl_mem),
                            &to.list[index].object->handle);
  }
}

void StandIns::put_in(cl_uint wait_count, const cl_event* wait_list) {
  auto replaced = std::make_shared<shadow::Arguments>(*kernel_.arguments);
  for (const auto& [original, copy] : pairs_) {
    if (driver().clEnqueueCopyBuffer(queue_, handle_of(*original), handle_of(*copy), 0, 0, copy->size, wait_count,
                                     wait_list, nullptr) != CL_SUCCESS) {
      pairs_.clear();
      return;
    }
    for (shadow::Argument& argument : replaced->list) {
      if (argument.object == original) argument.object = copy;
    }
  }
  arguments_ = std::move(replaced);
  set_arguments(*arguments_);
}

cl_int StandIns::copy_back(cl_event* event) const {
  for (const Pair& pair : pairs_) {
    const cl_int status =
        driver().clEnqueueCopyBuffer(queue_, handle_of(*pair.copy), handle_of(*pair.original), 0, 0, pair.copy->size, 0,
                                     nullptr, &pair == &pairs_.back() ? event : nullptr);
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

}  // namespace clsan::launch
