#include "checks/host_data/written_type.h"

#include <fmt/format.h>

#include <cstring>

#include "checks/host_data/data_type.h"
#include "checks/host_data/float_or_double.h"
#include "checks/host_data/integers.h"
#include "checks/host_data/reading.h"
#include "shadow/describe.h"
#include "shadow/snapshot.h"

namespace clsan::host_data {
namespace {

using shadow::Memory;

constexpr std::int64_t kSnapshotBytes = 1024;
constexpr std::int64_t kWordBytes = sizeof(std::uint64_t);

/// Of a root. It names the first writer for as long as all writers agree, which in a reused scratch buffer they do not.
struct WrittenType : shadow::State {
  WrittenType(std::shared_ptr<const shadow::Signature> by, std::uint32_t through, std::optional<Content> as)
      : writer(std::move(by)), index(through), content(as.value_or(Content{})), is_open(as.has_value()) {}

  const std::shared_ptr<const shadow::Signature> writer;
  const std::uint32_t index;
  const Content content;
  std::atomic<bool> is_open;  ///< Until other contents are written, or it has been judged.
};

std::optional<Content> content_written_by(const shadow::Parameter& parameter) {
  if (!parameter.facts || parameter.facts->is_recast || !parameter.number ||
      parameter.number->lane_size < sizeof(float))
    return std::nullopt;
  const bool is_wide = parameter.number->lane_size == sizeof(double);
  if (parameter.number->of == shadow::Number::Class::floating) return is_wide ? Content::doubles : Content::floats;
  return is_wide ? Content::longs : Content::ints;
}

/// Kernels read floats as integers on purpose, to sort or to hash them.
bool is_misread(Content written, const bounds::Binding& binding) {
  const shadow::Parameter& parameter = binding.parameter();
  if (computes_with_floating(parameter)) return written != content_read_by(parameter);
  return written == Content::longs && reads_ints(parameter) && counts_longs(binding);
}

bool is_written_by_this_launch(const bounds::Binding& binding) {
  const shadow::Signature& signature = *binding.kernel.signature;
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const Memory* memory = binding.kernel.arguments->list[index].memory();
    if (!memory || &memory->root() != &binding.memory()->root() || !signature.parameters[index].may_write) continue;
    // With all its accesses known, dense_read() sees whether a write comes first.
    if (index != binding.index || !signature.lists_all_accesses) return true;
  }
  return false;
}

bool bear_out(std::span<const std::uint64_t> words, Content written, Content read) {
  if (written == Content::doubles) return suit_only_doubles(words);
  if (written == Content::floats) return suit_only_floats(words);
  return read == Content::ints ? look_like_longs(words) : look_like_integers(words);
}

report::Finding misread(const bounds::Binding& binding, const WrittenType& written) {
  report::Finding finding = about_data_type(binding);
  finding.needs_program = true;
  finding.message =
      fmt::format("{} is declared as {}, but kernel {} wrote {} there, through {}.", bounds::label_of(binding),
                  shadow::declaration_of(binding.parameter()), written.writer->name, name_of(written.content),
                  shadow::argument_label(*written.writer, written.index));
  finding.hint = "give both parameters one type, or convert the values in one of the kernels.";
  finding.stacks.insert(finding.stacks.begin(), report::enqueue_of("kernel", report::Stack::capture()));
  return finding;
}

}  // namespace

void note_written_type(const Memory& memory, const shadow::Kernel& kernel, std::uint32_t index) {
  const auto content = content_written_by(kernel.signature->parameters[index]);
  auto& written = memory.root().state<WrittenType>(kernel.signature, index, content);
  if (written.is_open && written.content != content) written.is_open = false;
}

void forget_written_type(const Memory& memory) {
  if (auto* written = memory.root().find_state<WrittenType>()) written->is_open = false;
}

void compare_with_written_type(shadow::Command& command, const bounds::Binding& binding) {
  const Memory& memory = *binding.memory();
  auto* written = memory.root().find_state<WrittenType>();
  if (!written || !written->is_open || memory.type != shadow::ObjectType::memory) return;
  if (!is_misread(written->content, binding) || is_written_by_this_launch(binding)) return;
  const auto part = dense_read(binding);
  if (!part) return;
  const std::int64_t begin = (part->begin + kWordBytes - 1) / kWordBytes * kWordBytes;
  const std::int64_t size = std::min(part->end - begin, kSnapshotBytes) / kWordBytes * kWordBytes;
  if (size <= 0 || !written->is_open.exchange(false)) return;

  const auto judge = [finding = misread(binding, *written), begin, held = written->content,
                      read = content_read_by(binding.parameter())](std::span<const std::byte> bytes) mutable {
    std::vector<std::uint64_t> words(bytes.size() / kWordBytes);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    if (!bear_out(words, held, read)) return;
    finding.details = both_ways(words, begin, read, held);
    report::submit(finding);
  };
  // The parent has none of the flags that keep the host from reading.
  const bool needs_parent = memory.is_view() && (memory.flags & shadow::kHostAccessFlags);
  shadow::take_snapshot(command, needs_parent ? memory.allocation->parent() : static_cast<cl_mem>(memory.handle),
                        begin + (needs_parent ? memory.allocation->zones.width + memory.origin : 0), size, judge);
}

}  // namespace clsan::host_data
