// Reports a transfer that uses bytes of a pooled block which are not live. The command goes ahead, as it stays inside
// the block.

#include <fmt/format.h>

#include "shadow/check.h"
#include "shadow/describe.h"

namespace clsan::api {
namespace {

using shadow::PooledBlock;
using shadow::Span;

/// Code that sizes a command by asking the driver gets the pool's rounding too, as PyOpenCL's copies do. That is
/// harmless unless the bytes go to or come from the host.
bool is_sized_by_block(const shadow::Command& command) {
  const auto is_host = [](const shadow::Effect& effect) { return !effect.region.memory; };
  const auto is_whole = [](const shadow::Effect& effect) {
    return effect.region.shape == shadow::Region::Shape::linear && effect.region.size() == effect.region.memory->size;
  };
  return std::ranges::none_of(command.effects, is_host) && std::ranges::any_of(command.effects, is_whole);
}

std::optional<std::int64_t> first_dead_byte(const PooledBlock& block, const shadow::Region& region) {
  const Span all = region.span();
  if (!block.first_dead_byte(all)) return std::nullopt;
  const shadow::Rectangle box = region.box.with_pitches();
  const auto [width, rows, slices] = box.region;
  // Rows overlap only in a rectangle that is malformed, which may have any number of them.
  if (rows * slices > static_cast<size_t>(all.end - all.begin)) return std::nullopt;
  for (size_t row = 0; row < rows * slices; ++row) {
    const auto start = all.begin + static_cast<std::int64_t>(row / rows * box.slice_pitch + row % rows * box.row_pitch);
    if (const auto dead = block.first_dead_byte({start, start + static_cast<std::int64_t>(width)})) return dead;
  }
  return std::nullopt;
}

std::optional<report::Finding> outside_live_ranges(const shadow::Command& command, const shadow::Effect& effect) {
  const shadow::Region& region = effect.region;
  const PooledBlock* block = region.memory && region.counts_bytes() ? PooledBlock::of(*region.memory) : nullptr;
  const auto dead = block ? first_dead_byte(*block, region) : std::nullopt;
  if (!dead) return std::nullopt;
  const Span span = region.span();
  const auto met = block->find(span);
  const bool has_live_part = met && met->range.is_live();
  // A pool may clear a block that it has taken back.
  if (is_sized_by_block(command) && (has_live_part || command.type == shadow::CommandType::fill)) return std::nullopt;

  const shadow::Memory& memory = *region.memory;
  const auto origin = static_cast<std::int64_t>(memory.origin);
  const bool reads = effect.access == shadow::Effect::Access::read;
  const char* verb = command.type == shadow::CommandType::map ? "maps" : reads ? "reads" : "writes";
  report::Finding finding{
      .kind = report::Kind::transfer_bounds,
      .message = fmt::format("{} {} {} of the pooled {} of {}, and byte {} is not live.", command.call, verb,
                             shadow::byte_range(span.begin - origin, span.end - origin - 1),
                             shadow::noun_and_name(memory), counted(memory.size, "byte"), *dead - origin),
      .hint = "stay within the size that was asked of the pool. The rest of the block is not the program's to use.",
      .buffer_size = memory.size,
      .offset = span.begin - origin,
      .access_size = span.end - span.begin,
      .stacks = {shadow::creation_of(memory)},
      .variant = verb};
  const auto nearest = has_live_part && *dead > span.begin ? block->find(Span{*dead - 1, *dead}) : met;
  if (!nearest) return finding;
  const shadow::PooledRange& range = nearest->range;
  shadow::add_stacks(finding, range);
  finding.details.push_back(fmt::format("The pool had {} {}, from byte {}.",
                                        range.is_live() ? "handed out" : "taken back",
                                        counted(range.span.end - range.span.begin, "byte"), range.span.begin - origin));
  if (range.is_live()) return finding;
  finding.kind = report::Kind::use_after_release;
  finding.hint = "keep the owner of this memory until the command is enqueued.";
  return finding;
}

class PooledTransferCheck final : public shadow::Check {
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  cl_int before(shadow::Command& command) override {
    if (!shadow::has_pools.load(std::memory_order_relaxed)) return CL_SUCCESS;
    for (const shadow::Effect& effect : command.effects) shadow::report_here(outside_live_ranges(command, effect));
    return CL_SUCCESS;
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_pooled_transfer_check() { return std::make_unique<PooledTransferCheck>(); }

}  // namespace clsan::api
