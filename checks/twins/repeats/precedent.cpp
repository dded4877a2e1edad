// A data-oblivious launch adds the same bytes to its operands' bitmaps whatever they held. So if a precedent found the
// bytes `before` written and left `after`, then any launch that finds at least `before` leaves what it found and
// `after`. That lets a launch with a new temporary buffer follow one with another.

#include "checks/twins/repeats/precedent.h"

#include <algorithm>
#include <cstring>

#include "device/abi/arguments.h"
#include "device/abi/bitmap.h"

namespace clsan::twins {
namespace {

// A larger buffer's bitmap is not read, so only that buffer itself can follow a precedent.
constexpr size_t kLargestWatched = size_t{256} << 20;

/// Whether the log has all that was recorded, and nothing under this launch's tag.
bool is_clean_log(std::span<const std::byte> bytes, cl_ulong launch) {
  const auto log = std::make_unique<abi::clsan_Log>();
  std::memcpy(log.get(), bytes.data(), sizeof *log);
  return log->overflowed == 0 && std::ranges::none_of(log->entries, [&](const abi::clsan_LogEntry& entry) {
           return entry.owner != 0 && abi::clsan_without_serial(entry.owner) == abi::clsan_without_serial(launch) &&
                  abi::clsan_fault_of(static_cast<std::uint32_t>(entry.site_and_fault)) != abi::CLSAN_MANY_EPOCHS;
         });
}

}  // namespace

Precedent::Precedent(const std::vector<Operand>& operands) : operands_(operands) {
  for (const Operand& operand : operands) bytes_.push_back({operand.initialisation.epoch});
}

void Precedent::watch(shadow::Command& command, cl_mem buffer, size_t size, const shadow::SnapshotReader& reader) {
  const auto read = [self = shared_from_this(), reader](std::span<const std::byte> bytes) {
    reader(bytes);
    self->count_arrival();
  };
  ++awaited_;
  if (!shadow::take_snapshot(command, buffer, 0, size, read, shadow::SnapshotFor::speed)) --awaited_;
}

void Precedent::watch_bitmap(shadow::Command& command, size_t index, std::optional<ByteSet> Bytes::* when) {
  const Operand& operand = operands_[index];
  const size_t size = operand.whole->size;
  if (size > kLargestWatched || operand.initialisation.written.covers(shadow::span_of(*operand.whole))) return;
  const SharedBuffer bitmap = bitmap_of(*operand.whole);
  if (!bitmap) return;
  watch(command, bitmap.get(), abi::bitmap_bytes(size), [this, index, when](std::span<const std::byte> bits) {
    bytes_[index].*when = note_snapshot(*operands_[index].whole, bytes_[index].epoch, bits);
  });
}

void Precedent::watch_start(shadow::Command& command) {
  for (size_t index = 0; index < operands_.size(); ++index) watch_bitmap(command, index, &Bytes::before);
}

void Precedent::watch_end(const shadow::Command& command, const TwinKernel& twin) {
  shadow::Command next{.queue_handle = command.queue_handle, .queue = command.queue};
  if (command.queue->out_of_order) {
    cl_event end = nullptr;
    if (driver().clEnqueueMarkerWithWaitList(command.queue_handle, 0, nullptr, &end) != CL_SUCCESS) return give_up();
    next.waits.add(Owned<cl_event>{end});
  }
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (operands_[index].may_be_written) {
      watch_bitmap(next, index, &Bytes::after);
    } else {
      bytes_[index].after.emplace();
    }
  }
  if (const SharedBuffer log = twin.last_log()) {
    watch(next, log.get(), sizeof(abi::clsan_Log), [this, launch = twin.last_launch()](std::span<const std::byte> all) {
      has_clean_log_ = is_clean_log(all, launch);
    });
  }
  count_arrival();
}

void Precedent::give_up() { count_arrival(); }

void Precedent::count_arrival() {
  if (--awaited_ > 0) return;
  for (size_t index = 0; index < operands_.size(); ++index) {
    const shadow::Memory& whole = *operands_[index].whole;
    std::optional<ByteSet>& after = bytes_[index].after;
    // Another command may have changed the bitmap between the snapshots.
    if (after && (!has_one_user(whole) || !is_quick_to_mark(whole, *after))) after.reset();
  }
  operands_.clear();
  state_.store(has_clean_log_ ? State::clean : State::useless, std::memory_order_release);
}

bool Precedent::has_nothing_to_mark(const Operand& operand, size_t index) const {
  const auto& [epoch, written] = operand.initialisation;
  return (epoch != 0 && epoch == bytes_[index].epoch) || written.covers(shadow::span_of(*operand.whole));
}

bool Precedent::knows_what_to_mark(const Operand& operand, size_t index) const {
  const auto& [epoch, before, after] = bytes_[index];
  return before && after && operand.initialisation.written.covers(*before);
}

bool Precedent::has_operands(const std::vector<Operand>& operands) const {
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!has_nothing_to_mark(operands[index], index)) return false;
  }
  return true;
}

bool Precedent::serves(const std::vector<Operand>& operands) const {
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!knows_what_to_mark(operands[index], index) && !has_nothing_to_mark(operands[index], index)) return false;
  }
  return true;
}

ByteSet Precedent::writes_to(const std::vector<Operand>& operands, size_t index) const {
  if (has_nothing_to_mark(operands[index], index) || !knows_what_to_mark(operands[index], index)) return {};
  return bytes_[index].after.value_or(ByteSet{});
}

}  // namespace clsan::twins
