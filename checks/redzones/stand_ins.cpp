#include "checks/redzones/stand_ins.h"

#include <algorithm>

#include "report/reporter.h"

namespace clsan::redzones {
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

bool may_overlap(const Memory& a, const Memory& b) {
  if (&a == &b || &a.root() != &b.root()) return false;
  return b.is_image() || (a.origin < b.origin + b.size && b.origin < a.origin + a.size);
}

/// Copying back would undo what anything else wrote to the buffer meanwhile.
std::string_view obstacle(const Memory& memory, const shadow::Kernel& kernel, const shadow::Queue& queue,
                          std::string_view objection) {
  const auto overlaps = [&](const shadow::Argument& other) {
    return other.memory() && may_overlap(memory, *other.memory());
  };
  if (!config::current().stand_ins) return "the stand-ins option is off";
  if (queue.out_of_order || queue.context->queues > 1) return "the context has several queues, or one out of order";
  if (memory.size > kLargest) return "they are larger than 256 MiB";
  if (!objection.empty()) return objection;
  if (std::ranges::any_of(kernel.arguments->list, overlaps) ||
      std::ranges::any_of(kernel.arguments->indirect, overlaps)) {
    return "another argument shares their memory";
  }
  if (memory.whole().open_maps > 0 || memory.is_fine_grained()) return "the host may be using their memory";
  return "";
}

struct StandIn : shadow::State {
  void retire() override {
    const std::lock_guard lock{mutex};
    copy.reset();
  }

  ObjectMutex mutex;
  std::shared_ptr<Memory> copy;
};

std::shared_ptr<Memory> stand_in_for(const Memory& original) {
  auto& kept = original.state<StandIn>();
  const std::lock_guard lock{kept.mutex};
  if (kept.copy) return kept.copy;
  auto copy = std::make_shared<Memory>(original.memory_type);
  copy->context = original.context;
  copy->created_at = original.created_at;
  copy->whole_size = copy->size = original.size;
  copy->flags = original.flags;
  copy->allocation = shadow::Allocation::buffer(*original.context, 0, original.size, nullptr);
  copy->handle = copy->allocation->own_view();
  copy->address = copy->allocation->address();
  return kept.copy = copy;
}

}  // namespace

StandIns::StandIns(shadow::Kernel& kernel, const shadow::Queue& queue, std::string_view objection)
    : kernel_(kernel), queue_(static_cast<cl_command_queue>(queue.handle)), arguments_(kernel.arguments) {
  const auto go_without = [](std::string_view reason) {
    report::gap(report::Gap::no_stand_in, {.values = {std::string{reason}}});
  };
  for (size_t index = 0; index < arguments_->list.size(); ++index) {
    const shadow::Parameter& parameter = kernel.signature->parameters[index];
    Memory* memory = arguments_->list[index].memory();
    if (!memory || !lacks_own_zones(*memory) || !parameter.takes_buffer() || !parameter.may_write) continue;
    // Threads may enqueue one kernel at once, and must not see each other's stand-ins.
    if (!lock_) lock_ = std::unique_lock{kernel.launching};
    if (parameter.is_const || (memory->flags & CL_MEM_READ_ONLY)) continue;
    if (std::ranges::any_of(pairs_, [&](const Pair& pair) { return pair.original.get() == memory; })) continue;
    if (const auto reason = obstacle(*memory, kernel, queue, objection); !reason.empty()) {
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

}  // namespace clsan::redzones
