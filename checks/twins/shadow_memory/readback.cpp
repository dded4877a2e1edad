// Finds unwritten bytes that the host reads back. It takes a snapshot of the buffer's bitmap just before each read or
// read-only map. clsan cannot see what the host does with the bytes, so without `uninit-readback` this is only a note.

#include <fmt/format.h>

#include "checks/twins/shadow_memory/init_bits.h"
#include "shadow/check.h"
#include "shadow/describe.h"
#include "shadow/snapshot.h"

namespace clsan::twins {
namespace {

/// A kernel's parameter through which memory may have been written.
struct Writer {
  [[nodiscard]] const shadow::Parameter& parameter() const { return signature->parameters[index]; }

  std::shared_ptr<const shadow::Signature> signature;
  std::uint32_t index = 0;
  size_t origin = 0;  ///< Of its pointer, in the whole.
};

/// Of a whole.
struct ReadbackState : shadow::State {
  ObjectMutex mutex;
  std::optional<Writer> last_writer;
  std::atomic<bool> is_noted{false};
};

/// The fourth lane of a 3-vector is padding too.
size_t used_bytes(const std::optional<shadow::Number>& number, size_t size) {
  return number && number->size() == size ? number->lanes * number->lane_size : size;
}

bool is_padding(const Writer& writer, size_t byte) {
  const shadow::Parameter& parameter = writer.parameter();
  if (parameter.size == 0 || byte < writer.origin) return false;
  const size_t inside = (byte - writer.origin) % parameter.size;
  if (!parameter.facts || !parameter.facts->layout) return inside >= used_bytes(parameter.number, parameter.size);
  return std::ranges::none_of(parameter.facts->layout->members, [&](const compiler::Member& member) {
    return inside >= member.offset && inside - member.offset < member.size &&
           inside - member.offset < used_bytes(shadow::Number::named(member.type), member.size);
  });
}

/// Counted in the whole.
struct UnwrittenBytes {
  void add(size_t byte) {
    if (count++ == 0) first = last = byte;
    if (byte == last + 1) last = byte;
  }

  size_t count = 0;
  size_t first = 0;
  size_t last = 0;  ///< Of the run that begins at `first`.
};

struct Readback {
  /// Where `bitmap` begins, in bytes of the bitmap.
  [[nodiscard]] size_t first_in_bitmap() const { return (memory->origin + box.begin()) / 8; }
  [[nodiscard]] size_t end_in_bitmap() const { return (memory->origin + box.end() + 7) / 8; }

  std::shared_ptr<const shadow::Memory> memory;
  shadow::Rectangle box;
  std::optional<Writer> writer;
  std::string_view call;
  report::Stack called_at;
  report::ScopeId scope = report::current_scope();
};

/// Stops at the first unless `counts_all`.
UnwrittenBytes unwritten_in(const Readback& read, std::span<const std::byte> bitmap, bool counts_all) {
  UnwrittenBytes unwritten;
  const auto [width, rows, slices] = read.box.region;
  const size_t skipped = read.first_in_bitmap();
  for (size_t row = 0; row < rows * slices; ++row) {
    const size_t start =
        read.memory->origin + read.box.begin() + row / rows * read.box.slice_pitch + row % rows * read.box.row_pitch;
    for (size_t byte = start; byte < start + width; ++byte) {
      const auto bits = std::to_integer<unsigned>(bitmap[byte / 8 - skipped]);
      if (bits == 0xFF) {
        byte |= 7U;
      } else if (!(bits >> byte % 8 & 1U) && !(read.writer && is_padding(*read.writer, byte))) {
        unwritten.add(byte);
        if (!counts_all) return unwritten;
      }
    }
  }
  return unwritten;
}

report::Finding uninit_readback(const Readback& read, const UnwrittenBytes& unwritten) {
  const shadow::Memory& memory = *read.memory;
  report::Finding finding =
      read.writer ? shadow::about_argument(report::Kind::uninit_read, *read.writer->signature, read.writer->index)
                  : report::Finding{.kind = report::Kind::uninit_read};
  const size_t size = read.box.region[0] * read.box.region[1] * read.box.region[2];
  const auto first = static_cast<std::int64_t>(unwritten.first - memory.origin);
  finding.severity = report::Severity::warning;
  finding.message =
      fmt::format("{} gave the host {}, and nothing had written {} of them.", read.call, counted(size, "byte"),
                  unwritten.count == size ? "any" : fmt::to_string(unwritten.count));
  finding.details = {fmt::format("The first gap is at {} of the {}.",
                                 shadow::byte_range(first, static_cast<std::int64_t>(unwritten.last - memory.origin)),
                                 shadow::noun_for(memory))};
  finding.hint =
      "this is harmless if the host ignores those bytes. Otherwise see that the right memory is read, and "
      "that something has written it.";
  if (const auto& writer = read.writer) {
    std::string line = fmt::format("Kernel {} was the last to have it, as {}", writer->signature->name,
                                   shadow::argument_label(*writer->signature, writer->index));
    if (writer->parameter().size > 0 && unwritten.first >= writer->origin)
      line += fmt::format(", and left out element {}", (unwritten.first - writer->origin) / writer->parameter().size);
    finding.details.push_back(line + '.');
    finding.hint =
        "this is harmless if the host ignores those bytes. Otherwise write every element on every path "
        "through the kernel, or fill the buffer first.";
  }
  finding.buffer_size = memory.size;
  finding.offset = first;
  finding.scope_id = read.scope;
  finding.access_size = size;
  finding.stacks = {report::enqueue_of("read", read.called_at), shadow::creation_of(memory)};
  return finding;
}

void judge_readback(const Readback& read, std::span<const std::byte> bitmap) {
  const bool is_finding = config::current().uninit_readback;
  const UnwrittenBytes unwritten = unwritten_in(read, bitmap, is_finding);
  if (unwritten.count == 0) return;
  if (is_finding) return report::submit(uninit_readback(read, unwritten));
  read.memory->whole().state<ReadbackState>().is_noted = true;
  report::Occurrence occurrence{.values = {fmt::format("its {}", shadow::noun_for(*read.memory))}};
  if (const auto& writer = read.writer)
    occurrence = {.kernel = writer->signature->name,
                  .values = {shadow::argument_label(*writer->signature, writer->index)}};
  report::gap(report::Gap::unwritten_readback, occurrence);
}

void note_writers(const shadow::Kernel& kernel) {
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const shadow::Argument& argument = kernel.arguments->list[index];
    if (!argument.memory() || !kernel.signature->parameters[index].may_write) continue;
    auto& state = argument.memory()->whole().state<ReadbackState>();
    const std::lock_guard lock{state.mutex};
    state.last_writer = {kernel.signature, index, argument.memory()->origin + argument.offset};
  }
}

void follow_readback(shadow::Command& command, const shadow::Region& source) {
  auto& state = source.memory->whole().state<ReadbackState>();
  const SharedBuffer bitmap = state.is_noted ? nullptr : twins::bitmap_of(*source.memory);
  if (!bitmap) return;
  Readback read{.memory = source.memory, .box = source.box.with_pitches(), .call = command.call};
  if (config::current().uninit_readback) read.called_at = report::Stack::capture();
  {
    const std::lock_guard lock{state.mutex};
    read.writer = state.last_writer;
  }
  shadow::take_snapshot(command, bitmap.get(), read.first_in_bitmap(), read.end_in_bitmap() - read.first_in_bitmap(),
                        [read](std::span<const std::byte> bits) { judge_readback(read, bits); });
}

class ReadbackCheck final : public shadow::Check {
  cl_int before(shadow::Command& command) override {
    if (command.launch) note_writers(command.launch->kernel);
    const shadow::Region* source = command.source();
    const shadow::Region* target = command.target();
    const bool goes_to_host = command.type == shadow::CommandType::map || (target && target->host);
    if (goes_to_host && source && source->memory && source->counts_bytes() && !source->box.is_empty())
      follow_readback(command, *source);
    return CL_SUCCESS;
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_readback_check() { return std::make_unique<ReadbackCheck>(); }

}  // namespace clsan::twins
