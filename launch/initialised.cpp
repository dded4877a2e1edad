#include "launch/initialised.h"

#include "driver/placement.h"
#include "launch/trackers.h"
#include "report/attempt.h"
#include "report/reporter.h"
#include "shadow/objects.h"

namespace clsan::launch {
namespace {

using shadow::Allocation;
using shadow::Memory;
using Contents = Allocation::Contents;

constexpr const char* kMarkSource =
#include "mark.cl.inc"
    ;

// A report has 34 bits for an offset.
constexpr size_t kLargestTracked = size_t{1} << 34;
constexpr size_t kMarkGroup = 64;

constinit std::atomic<bool> svm_is_written_unseen{false};
constinit std::atomic<bool> all_is_written_unseen{false};

bool is_on() { return config::current().mode == config::Mode::deep && config::current().uninit_reads; }

std::nullptr_t unchecked(const std::string& what) {
  report::gap(report::Gap::no_init_bits, {.values = {what}});
  return nullptr;
}

/// Null for memory that counts as written.
Allocation* tracked(const Memory* part) {
  if (!is_on() || !part || all_is_written_unseen) return nullptr;
  const Memory* memory = &part->whole();
  if (!memory->allocation || memory->memory_type == shadow::MemoryType::image) return nullptr;
  if (memory->memory_type == shadow::MemoryType::svm && (svm_is_written_unseen || memory->is_fine_grained()))
    return nullptr;
  if (shadow::visibility().unseen_commands) return unchecked("once the program can enqueue commands through an extension");
  if (memory->context->devices.size() > 1 && !memory->context->on_host)
    return unchecked("in the buffers of a context with several devices");
  if (memory->whole_size > kLargestTracked) return unchecked("in buffers over 16 GiB");
  return memory->allocation.get();
}

/// With a user event still to be set, a command may run before others that were enqueued earlier.
bool may_overtake(const Memory& memory) { return memory.context->unset_user_events > 0; }

// The word to spare is for mark.cl, which reads two at a time.
size_t bitmap_size(const Allocation& allocation) { return (allocation.zones.size / 32 + 2) * sizeof(cl_uint); }

void mark_all_now(const shadow::Context& context, const Allocation& allocation) {
  const cl_uint ones = ~0U;
  cl_command_queue queue = context.resources->queue();
  driver().clEnqueueFillBuffer(queue, allocation.bitmap.get(), &ones, sizeof ones, 0, bitmap_size(allocation), 0,
                               nullptr, nullptr);
  (context.may_wait() ? driver().clFinish : driver().clFlush)(queue);
}

SharedBuffer bitmap_of(const Memory& memory, bool even_if_full) {
  Allocation* allocation = tracked(&memory);
  if (!allocation) return nullptr;
  const std::lock_guard lock{allocation->mutex};
  const Contents before = allocation->written;
  if (before == Contents::mixed) return allocation->bitmap;
  if (before == Contents::unknown || (before == Contents::full && !even_if_full)) return nullptr;
  allocation->bitmap =
      memory.context->resources->create_filled_buffer(bitmap_size(*allocation), before == Contents::full ? 0xFF : 0);
  if (allocation->bitmap) {
    allocation->written = Contents::mixed;
    return allocation->bitmap;
  }
  allocation->written = Contents::unknown;
  return allocation->bitmap = unchecked("in buffers whose shadow memory does not fit");
}

cl_ulong4 packed(const Rows& rows, size_t width) {
  return {{rows.memory ? rows.memory->origin + rows.offset : 0, rows.row_pitch, rows.slice_pitch, width}};
}

bool enqueue_mark(const Placement& in, cl_mem to, const Rows& target, const std::array<size_t, 3>& region, cl_mem from,
                  const Rows& source) {
  const size_t start = target.memory->origin + target.offset;
  const size_t end = start + region[0];
  if (!from && region[1] * region[2] == 1 && start % 8 == 0 && (end % 8 == 0 || end == target.memory->whole_size)) {
    const cl_uchar ones = 0xFF;
    return driver().clEnqueueFillBuffer(in.queue, to, &ones, 1, start / 8, (region[0] + 7) / 8, in.count, in.list,
                                        in.event) == CL_SUCCESS;
  }
  cl_program program = target.memory->context->resources->program(kMarkSource);
  const Owned<cl_kernel> kernel{program ? driver().clCreateKernel(program, "clsan_mark", nullptr) : nullptr};
  const auto set = [&](cl_uint index, const auto& value) {
    return driver().clSetKernelArg(kernel.get(), index, sizeof value, &value) == CL_SUCCESS;
  };
  const std::array<size_t, 3> global{((region[0] / 32 + 2) / kMarkGroup + 1) * kMarkGroup, region[1], region[2]};
  const std::array<size_t, 3> local{kMarkGroup, 1, 1};
  return kernel && set(0, to) && set(1, packed(target, region[0])) && set(2, from) && set(3, packed(source, 0)) &&
         driver().clEnqueueNDRangeKernel(in.queue, kernel.get(), 3, nullptr, global.data(), local.data(), in.count,
                                         in.list, in.event) == CL_SUCCESS;
}

bool lies_inside(const Rows& rows, const std::array<size_t, 3>& region) {
  using Wide = unsigned __int128;
  return region[0] > 0 && region[1] > 0 && region[2] > 0 &&
         Wide{rows.offset} + region[0] + Wide{region[1] - 1} * rows.row_pitch +
                 Wide{region[2] - 1} * rows.slice_pitch <=
             rows.memory->size;
}

}  // namespace

SharedBuffer bitmap_of(const Memory& memory) { return bitmap_of(memory, false); }

void assume_written(const Memory* memory, bool for_good) noexcept {
  report::attempt([&] {
    Allocation* allocation = tracked(memory);
    if (!allocation) return;
    const std::lock_guard lock{allocation->mutex};
    // Launches that have the bitmap already may be yet to run.
    if (allocation->bitmap && may_overtake(*memory)) mark_all_now(*memory->context, *allocation);
    allocation->bitmap.reset();
    if (allocation->written != Contents::unknown) allocation->written = for_good ? Contents::unknown : Contents::full;
  });
}

void assume_written(const shadow::Kernel& kernel) noexcept {
  if (!is_on()) return;
  // It may reach any SVM through a stored pointer.
  svm_is_written_unseen = true;
  for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
    if (kernel.signature->parameters[index].may_write) assume_written(kernel.arguments->list[index].memory());
  }
}

void assume_all_written() noexcept { all_is_written_unseen = true; }

Marking::Marking(cl_command_queue queue, cl_uint& wait_count, const cl_event*& wait_list, const Rows& target,
                 const std::array<size_t, 3>& region, const Rows& source) noexcept {
  report::attempt([&] {
    // The driver is about to refuse a command that leaves its memory.
    if (!tracked(target.memory.get()) || !lies_inside(target, region) ||
        (source.memory && !lies_inside(source, region)))
      return;
    const Memory& memory = *target.memory;
    const bool is_in_order = !may_overtake(memory);
    const SharedBuffer from = source.memory ? bitmap_of(*source.memory, false) : nullptr;
    if (!from && is_in_order && region[0] == memory.whole_size) return assume_written(&memory);
    const SharedBuffer to = bitmap_of(memory, from && is_in_order);
    if (!to) return;

    const auto record = shadow::find(queue);
    const bool needs_event = !record || record->out_of_order;
    cl_event event = nullptr;
    if (!enqueue_mark({queue, wait_count, wait_list, needs_event ? &event : nullptr}, to.get(), target, region,
                      from.get(), source)) {
      return assume_written(&memory);
    }
    event_.reset(event);
    if (!event) return;
    waits_.assign(wait_list, wait_list + wait_count);
    waits_.push_back(event);
    wait_list = waits_.data();
    ++wait_count;
  });
}

}  // namespace clsan::launch
