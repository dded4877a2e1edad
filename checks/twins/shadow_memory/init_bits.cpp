#include "checks/twins/shadow_memory/init_bits.h"

#include <algorithm>
#include <set>
#include <thread>

#include "checks/twins/shadow_memory/spare_bitmap.h"
#include "device/abi/bitmap.h"
#include "device/abi/faults.h"
#include "device/sources.h"
#include "driver/callback.h"
#include "shadow/check.h"
#include "shadow/objects.h"

namespace clsan::twins {
namespace {

using shadow::Command;
using shadow::Memory;
using shadow::MemoryType;
using shadow::Region;
using shadow::visibility;

constexpr size_t kLargestTracked = size_t{1} << abi::CLSAN_OFFSET_BITS;
constexpr size_t kMarkGroup = 64;
constexpr size_t kFewExposed = 64;

/// Nothing is ever learnt of `unknown` contents.
enum class Contents : std::uint8_t { empty, mixed, full, unknown };

std::uint64_t new_epoch() {
  static constinit std::atomic<std::uint64_t> epochs{0};
  return ++epochs;
}

/// Of a whole buffer or SVM allocation.
struct InitBits : shadow::State {
  explicit InitBits(const Memory& whole)
      : contents(whole.flags & CL_MEM_COPY_HOST_PTR ? Contents::full : Contents::empty),
        known{new_epoch(), contents == Contents::full ? ByteSet{shadow::span_of(whole)} : ByteSet{}},
        has_many_users(whole.memory_type == MemoryType::svm) {}

  void forget(shadow::Span span) {
    known.epoch = new_epoch();
    known.written.remove(span);
  }

  void retire() override {
    SharedBuffer old;
    const std::lock_guard lock{mutex};
    contents = Contents::unknown;
    old.swap(bitmap);
  }

  ObjectMutex mutex;
  Contents contents;
  SharedBuffer bitmap;                  ///< Of mixed contents.
  std::vector<shadow::Span> discarded;  ///< Their bits are yet to be cleared.
  std::atomic<bool> has_missed_writes{false};

  Initialisation known;
  bool has_copied_bits = false;  ///< A copy may have cleared some.
  std::optional<std::pair<cl_command_queue, std::thread::id>> first_user;
  std::atomic<bool> has_many_users;  ///< Stored pointers let any launch use SVM.
};

/// Of a context: the SVM and USM with discarded ranges, which the next launch may reach through stored pointers.
struct DiscardedSvm : shadow::State {
  void add(std::weak_ptr<Memory> memory) {
    const std::lock_guard lock{mutex};
    all.insert(std::move(memory));
  }

  auto take() {
    const std::lock_guard lock{mutex};
    return std::exchange(all, {});
  }

  std::mutex mutex;
  std::set<std::weak_ptr<Memory>, std::owner_less<>> all;
};

/// Of a context: the whole buffers whose addresses kernels may have left in memory.
struct ExposedBuffers : shadow::State {
  std::mutex mutex;
  std::set<std::weak_ptr<Memory>, std::owner_less<>> all;
  size_t tidy_at = kFewExposed;
};

std::nullptr_t unchecked(const std::string& what) {
  report::gap(report::Gap::no_init_bits, {.values = {what}});
  return nullptr;
}

/// Null for memory that counts as written.
InitBits* bits_of(const Memory* part) {
  if (!part || visibility().unseen_writes) return nullptr;
  const Memory& memory = part->whole();
  if (!memory.allocation || memory.is_image()) return nullptr;
  if (memory.memory_type == MemoryType::svm && (visibility().unseen_svm_writes || memory.is_fine_grained()))
    return nullptr;
  if (visibility().unseen_commands)
    return unchecked("once the program has enqueued a command through an unknown extension");
  if (memory.context->devices.size() > 1 && !memory.context->on_host)
    return unchecked("in the buffers of a context with several devices");
  if (memory.whole_size > kLargestTracked) return unchecked("in buffers over 16 GiB");
  return &memory.state<InitBits>(memory);
}

/// With a user event still to be set, a command may run before others that were enqueued earlier.
bool may_overtake(const Memory& memory) { return memory.context->unset_user_events > 0; }

void mark_all_now(const Memory& memory, cl_mem bitmap) {
  const cl_uint ones = ~0U;
  cl_command_queue queue = memory.context->resources->queue();
  driver().clEnqueueFillBuffer(queue, bitmap, &ones, sizeof ones, 0, abi::bitmap_bytes(memory.whole_size), 0, nullptr,
                               nullptr);
  (memory.context->may_wait() ? driver().clFinish : driver().clFlush)(queue);
}

/// Tells that all of the memory may be written unseen, once or from now on.
void assume_written(const Memory* memory, Contents from_now_on = Contents::full) {
  InitBits* bits = bits_of(memory);
  if (!bits) return;
  const std::lock_guard lock{bits->mutex};
  // Launches that have the bitmap already may be yet to run.
  if (bits->bitmap && may_overtake(*memory)) {
    bits->has_many_users = true;
    mark_all_now(*memory, bits->bitmap.get());
  }
  if (const auto allocation = memory->whole().allocation; allocation && allocation->is_reused)
    leave_spare_bitmap(memory->whole(), bits->bitmap);
  bits->bitmap.reset();
  bits->known.written.add(shadow::span_of(memory->whole()));
  bits->has_copied_bits = false;
  if (bits->contents != Contents::unknown) bits->contents = from_now_on;
}

/// The table of allocations gives a bitmap by its address, so that of SVM lies in a block that clsan supplies.
SharedBuffer create_bitmap(const Memory& memory, unsigned char byte) {
  if (SharedBuffer spare = byte == 0 ? take_spare_bitmap(memory.whole()) : nullptr) return spare;
  ContextResources& resources = *memory.context->resources;
  const size_t bytes = abi::bitmap_bytes(memory.whole_size);
  if (memory.whole().memory_type != MemoryType::svm || !memory.context->on_host)
    return resources.create_filled_buffer(bytes, byte);
  const auto block = shadow::allocate_host_block(bytes, memory.context->devices[0].base_alignment);
  std::fill_n(block.get(), bytes, std::byte{byte});
  return shadow::buffer_over(resources, CL_MEM_READ_WRITE, block, 0, bytes);
}

SharedBuffer bitmap_of(const Memory& memory, bool even_if_full) {
  InitBits* bits = bits_of(&memory);
  if (!bits) return nullptr;
  const std::lock_guard lock{bits->mutex};
  const Contents before = bits->contents;
  if (before == Contents::mixed) return bits->bitmap;
  if (before == Contents::unknown || (before == Contents::full && !even_if_full)) return nullptr;
  bits->bitmap = create_bitmap(memory, before == Contents::full ? 0xFF : 0);
  bits->contents = bits->bitmap ? Contents::mixed : Contents::unknown;
  return bits->bitmap ? bits->bitmap : unchecked("in buffers whose shadow memory does not fit");
}

/// In the form that mark.cl takes.
cl_ulong4 rows_of(const Region* region) {
  if (!region) return {};
  const shadow::Rectangle box = region->box.with_pitches();
  return {{region->memory->origin + box.begin(), box.row_pitch, box.slice_pitch, box.region[0]}};
}

/// Whether the span's bits are whole bytes of the bitmap.
bool is_fillable(const Memory& memory, shadow::Span span) {
  return span.begin % 8 == 0 && (span.end % 8 == 0 || static_cast<size_t>(span.end) == memory.whole_size);
}

/// Without a bitmap to copy `from`, all bits are set.
bool enqueue_mark(const Placement& in, cl_mem to, const Region& target, cl_mem from, const Region* source) {
  const auto [width, rows, slices] = target.box.region;
  const size_t start = target.memory->origin + target.box.begin();
  if (!from && rows * slices == 1 && is_fillable(*target.memory, target.span())) {
    const cl_uchar ones = 0xFF;
    return driver().clEnqueueFillBuffer(in.queue, to, &ones, 1, start / 8, (width + 7) / 8, in.count, in.list,
                                        in.event) == CL_SUCCESS;
  }
  cl_program program = target.memory->context->resources->program(device::mark_source());
  const Owned<cl_kernel> kernel{program ? driver().clCreateKernel(program, "clsan_mark", nullptr) : nullptr};
  const auto set = [&](cl_uint index, const auto& value) {
    return driver().clSetKernelArg(kernel.get(), index, sizeof value, &value) == CL_SUCCESS;
  };
  const size_t words = abi::bitmap_bytes(width) / sizeof(cl_uint);
  const std::array<size_t, 3> global{(words / kMarkGroup + 1) * kMarkGroup, rows, slices};
  const std::array<size_t, 3> local{kMarkGroup, 1, 1};
  return kernel && set(0, to) && set(1, rows_of(&target)) && set(2, from) && set(3, rows_of(source)) &&
         driver().clEnqueueNDRangeKernel(in.queue, kernel.get(), 3, nullptr, global.data(), local.data(), in.count,
                                         in.list, in.event) == CL_SUCCESS;
}

/// Keeps what the host knows in step with a mark. `source` is null unless its bits are copied.
void follow_mark(InitBits& bits, const Region& target, const Region* source) {
  const bool sets_all = !source || initialisation_of(source->memory->whole()).written.covers(source->span());
  const std::lock_guard lock{bits.mutex};
  if (!sets_all) {
    bits.forget(target.span());
    bits.has_copied_bits = true;
  } else if (target.box.region[1] * target.box.region[2] == 1) {
    bits.known.written.add(target.span());
  }
}

void note_user(const Command& command, const Memory* memory) {
  InitBits* bits = bits_of(memory);
  if (!bits || bits->has_many_users) return;
  const std::pair user{command.queue_handle, std::this_thread::get_id()};
  const std::lock_guard lock{bits->mutex};
  if (!bits->first_user) bits->first_user = user;
  if (bits->first_user != user || !command.queue || command.queue->out_of_order || in_callback)
    bits->has_many_users = true;
}

/// Enqueues the marking of what the command will write, and makes the command wait for it. The transfer check has seen
/// to it that both regions lie inside their memory.
void mark(Command& command, const Region& target) {
  InitBits* bits = bits_of(target.memory.get());
  if (!bits || target.box.is_empty()) return;
  const Memory& memory = *target.memory;
  const Region* source = command.source();
  if (source && (!source->memory || !source->counts_bytes())) source = nullptr;
  const bool is_in_order = !may_overtake(memory);
  const SharedBuffer from = source ? bitmap_of(*source->memory, false) : nullptr;
  if (!from && is_in_order && target.box.region[0] == memory.whole_size) return assume_written(&memory);
  const SharedBuffer to = bitmap_of(memory, from && is_in_order);
  if (!to) return;
  follow_mark(*bits, target, from ? source : nullptr);

  cl_event event = nullptr;
  Placement in = command.placement();
  in.event = !command.queue || command.queue->out_of_order ? &event : nullptr;
  if (!enqueue_mark(in, to.get(), target, from.get(), source)) return assume_written(&memory);
  if (event) command.waits.add(Owned<cl_event>{event});
}

Region region_in(const std::shared_ptr<Memory>& whole, shadow::Span span) {
  return {Region::Shape::linear, {{static_cast<size_t>(span.begin), 0, 0}, {span.size(), 1, 1}, 0, 0}, whole};
}

/// Whether the span is most of a pooled block, and all that is live there.
bool stands_for_block(const Memory& whole, shadow::Span span) {
  const shadow::PooledBlock* block = shadow::PooledBlock::of(whole);
  if (!block || span.size() <= whole.size / 2) return false;
  const auto found = block->find(shadow::span_of(whole));
  return !found || !found->range.is_live() || span.covers(found->range.span);
}

/// Earlier commands may still be reading a discarded range, so its bits are cleared just before the next command that
/// uses the memory. Only one in-order queue puts that between the range's old users and its new ones.
void clear_discarded(const Command& command, const std::shared_ptr<Memory>& part) {
  InitBits* bits = bits_of(part.get());
  if (!bits) return;
  std::vector<shadow::Span> spans;
  {
    const std::lock_guard lock{bits->mutex};
    spans.swap(bits->discarded);
  }
  if (spans.empty()) return;
  const std::shared_ptr<Memory> whole = shadow::whole_of(part);
  if (!command.queue || command.queue->out_of_order || whole->context->queues > 1) {
    unchecked("in a recycled part of a block, if the context has several queues or one out of order");
    return;
  }
  const SharedBuffer bitmap = bitmap_of(*whole, true);
  if (!bitmap) return;
  const size_t longest = std::ranges::max(spans, {}, &shadow::Span::size).size();
  const SharedBuffer zeros = whole->context->resources->create_filled_buffer(abi::bitmap_bytes(longest), 0);
  for (const shadow::Span span : spans) {
    const Region region = region_in(whole, span);
    if (!zeros ||
        !enqueue_mark({command.queue_handle, 0, nullptr, nullptr}, bitmap.get(), region, zeros.get(), nullptr))
      unchecked("in a recycled part of a block, for lack of resources");
  }
}

class InitBitsCheck final : public shadow::Check {
 public:
  void created(const shadow::Object& object) override {
    if (object.type != shadow::ObjectType::memory) return;
    const auto& memory = static_cast<const Memory&>(object);
    if (!memory.is_image()) return clear_spare_bitmap(memory);
    // No bitmap follows what is written through an image.
    assume_written(&memory.root(), Contents::unknown);
    const void* host = query<void*>(driver().clGetMemObjectInfo, static_cast<cl_mem>(memory.handle), CL_MEM_HOST_PTR);
    assume_written(shadow::find_svm(host).get(), Contents::unknown);
  }

  void released(shadow::Object& object) override {
    InitBits* bits = object.type == shadow::ObjectType::memory ? object.find_state<InitBits>() : nullptr;
    if (!bits) return;
    const std::lock_guard lock{bits->mutex};
    leave_spare_bitmap(static_cast<const Memory&>(object), bits->bitmap);
  }

  void discarded(Memory& whole, shadow::Span span) override {
    InitBits* bits = bits_of(&whole);
    // A map has counted as the write of all that the host may yet put there.
    if (!bits || whole.open_maps > 0) return;
    const bool is_all = span.size() == whole.size || stands_for_block(whole, span);
    if (!is_all && whole.memory_type == MemoryType::svm)
      whole.context->state<DiscardedSvm>().add(shadow::find_svm(whole.handle));
    SharedBuffer old;
    const std::lock_guard lock{bits->mutex};
    if (bits->contents == Contents::unknown || bits->contents == Contents::empty) return;
    bits->forget(is_all ? shadow::span_of(whole) : span);
    if (is_all) {
      // Commands that have been enqueued keep the old bitmap.
      old.swap(bits->bitmap);
      bits->contents = Contents::empty;
      bits->discarded.clear();
    } else if (bits->discarded.empty() || bits->discarded.back() != span) {
      bits->discarded.push_back(span);
      has_discarded_parts_ = true;
    }
  }

  cl_int before(Command& command) override {
    note_users(command);
    if (has_discarded_parts_) clear_discarded_for(command);
    if (command.launch && !command.launch->records_writes) twins::assume_written(command.launch->kernel);
    for (const auto& [region, access] : command.effects) {
      if (access == shadow::Effect::Access::read) continue;
      // A download may go to USM on the device.
      if (region.host) assume_written(shadow::find_usm(region.host).get());
      region.counts_bytes() ? mark(command, region) : assume_written(region.memory.get());
    }
    return CL_SUCCESS;
  }

 private:
  static void note_users(const Command& command) {
    for (const shadow::Effect& effect : command.effects) {
      if (effect.access != shadow::Effect::Access::read) note_user(command, effect.region.memory.get());
    }
    if (!command.launch) return;
    for (const shadow::Argument& argument : command.launch->kernel.arguments->list)
      note_user(command, argument.memory());
  }

  static void clear_discarded_for(const Command& command) {
    for (const shadow::Effect& effect : command.effects) clear_discarded(command, effect.region.memory);
    if (!command.launch) return;
    for (const shadow::Argument& argument : command.launch->kernel.arguments->list) {
      if (argument.memory()) clear_discarded(command, std::static_pointer_cast<Memory>(argument.object));
    }
    for (const auto& memory : command.launch->kernel.program->context->state<DiscardedSvm>().take())
      clear_discarded(command, memory.lock());
  }

  std::atomic<bool> has_discarded_parts_{false};
};

}  // namespace

/// Marks what the host's commands write. Deep twins mark their own writes.
std::unique_ptr<shadow::Check> make_init_bits_check() { return std::make_unique<InitBitsCheck>(); }

SharedBuffer bitmap_of(const Memory& memory) { return bitmap_of(memory, false); }

SharedBuffer bitmap_unless_full(const Memory& memory) {
  const Memory& whole = memory.whole();
  const bool is_full = !may_overtake(memory) && initialisation_of(whole).written.covers(shadow::span_of(whole));
  return is_full ? nullptr : bitmap_of(memory);
}

Initialisation initialisation_of(const Memory& whole) {
  if (InitBits* bits = config::current().uninit_reads ? bits_of(&whole) : nullptr) {
    const std::lock_guard lock{bits->mutex};
    // Another queue's copy may be yet to run.
    if (bits->contents != Contents::unknown)
      return bits->has_copied_bits && bits->has_many_users ? Initialisation{} : bits->known;
  }
  return {.written = ByteSet{shadow::span_of(whole)}};
}

void note_written(const Memory& whole, std::uint64_t epoch, const ByteSet& bytes) {
  InitBits* bits = whole.find_state<InitBits>();
  if (!bits) return;
  const std::lock_guard lock{bits->mutex};
  if (bits->known.epoch == epoch) bits->known.written.add(bytes);
}

std::optional<ByteSet> note_snapshot(const Memory& whole, std::uint64_t epoch, std::span<const std::byte> bitmap) {
  auto written = ByteSet::of_bitmap(bitmap, whole.size);
  if (written) note_written(whole, epoch, *written);
  return written;
}

bool has_one_user(const Memory& whole) {
  const InitBits* bits = whole.find_state<InitBits>();
  return bits && !bits->has_many_users && !visibility().unseen_commands && !visibility().unseen_writes;
}

void mark_written(Command& command, const std::shared_ptr<Memory>& whole, const ByteSet& bytes) {
  if (bytes.spans().empty()) return;
  const ByteSet before = initialisation_of(*whole).written;
  ByteSet after = before;
  after.add(bytes);
  if (after.covers(shadow::span_of(*whole))) return assume_written(whole.get());
  for (const shadow::Span span : bytes.spans()) {
    if (!before.covers(span)) mark(command, region_in(whole, span));
  }
}

bool is_quick_to_mark(const Memory& whole, const ByteSet& bytes) {
  return std::ranges::all_of(bytes.spans(), [&](shadow::Span span) { return is_fillable(whole, span); });
}

void assume_written(const shadow::Kernel& kernel) {
  visibility().unseen_svm_writes = true;
  for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
    if (kernel.signature->parameters[index].may_write) assume_written(kernel.arguments->list[index].memory());
  }
}

void note_missed_write(const Memory& memory) {
  InitBits* bits = bits_of(&memory);
  if (!bits || bits->has_missed_writes.exchange(true)) return;
  assume_written(&memory, Contents::unknown);
  unchecked("in memory that a kernel has written outside the range that it was given");
}

bool has_missed_writes(const Memory& memory) {
  const InitBits* bits = memory.whole().find_state<InitBits>();
  return bits && bits->has_missed_writes;
}

void assume_svm_written() {
  visibility().unseen_svm_writes = true;
  unchecked("in SVM and USM, which a kernel may write through stored pointers");
}

void follow_buffer_addresses(const shadow::Kernel& kernel, const compiler::TwinKernelInfo& facts) {
  if (!facts.takes_allocations && !facts.exposes_addresses) return;
  const std::vector<shadow::Argument>& arguments = kernel.arguments->list;
  std::vector<std::shared_ptr<Memory>> lost;
  auto& exposed = kernel.program->context->state<ExposedBuffers>();
  std::unique_lock lock{exposed.mutex};
  if (facts.takes_allocations || exposed.all.size() >= exposed.tidy_at) {
    std::erase_if(exposed.all, [&](const std::weak_ptr<Memory>& each) {
      const auto buffer = each.lock();
      if (!buffer || !buffer->alive()) return true;
      if (!facts.takes_allocations || std::ranges::count(arguments, buffer.get(), &shadow::Argument::memory) > 0)
        return false;
      lost.push_back(buffer);
      return true;
    });
    exposed.tidy_at = 2 * exposed.all.size() + kFewExposed;
  }
  for (size_t index = 0; index < arguments.size() && facts.exposes_addresses; ++index) {
    const Memory* memory = arguments[index].memory();
    if (memory && memory->whole().memory_type == MemoryType::buffer && kernel.signature->parameters[index].may_write)
      exposed.all.insert(shadow::whole_of(std::static_pointer_cast<Memory>(arguments[index].object)));
  }
  lock.unlock();
  for (const auto& buffer : lost) assume_written(buffer.get(), Contents::unknown);
}

}  // namespace clsan::twins
