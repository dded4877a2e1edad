#include "shadow/canary.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>

namespace clsan::shadow {
namespace {

std::byte canary_byte(std::uint32_t seed, std::size_t position) {
  return std::byte{abi::clsan_canary_byte(seed, position)};
}

bool intact(std::uint32_t seed, const std::byte* block, std::size_t from, std::size_t to) {
  for (; from % 4 != 0; ++from) {
    if (block[from] != canary_byte(seed, from)) return false;
  }
  std::uint32_t difference = 0;
  for (std::uint32_t state = abi::clsan_canary_state(seed, from); from < to; from += 4, state += CLSAN_CANARY_STEP) {
    std::uint32_t word = 0;
    std::memcpy(&word, block + from, 4);
    difference |= word ^ CLSAN_CANARY_WORD(state);
  }
  return difference == 0;
}

ChangedBytes inspect_zone(const RedZones& zones, const std::byte* block, std::size_t from, std::size_t to) {
  ChangedBytes changed;
  if (intact(zones.seed, block, from, to)) return changed;
  for (std::size_t position = from; position < to; ++position) {
    if (block[position] == canary_byte(zones.seed, position)) continue;
    changed.last = static_cast<std::int64_t>(position - zones.width);
    if (changed.count++ > 0) continue;
    changed.first = changed.last;
    std::memcpy(changed.bytes.data(), block + position, std::min(changed.bytes.size(), to - position));
  }
  return changed;
}

}  // namespace

RedZones RedZones::around(std::size_t size, std::size_t width) {
  static std::atomic<std::uint32_t> next_seed{std::random_device{}()};
  return {.size = size, .width = width, .seed = next_seed.fetch_add(0x85EBCA6B, std::memory_order_relaxed)};
}

void RedZones::canary(std::size_t from, std::size_t to, std::byte* out) const {
  for (; from % 4 != 0; ++from) *out++ = canary_byte(seed, from);
  for (std::uint32_t state = abi::clsan_canary_state(seed, from); from < to;
       from += 4, out += 4, state += CLSAN_CANARY_STEP) {
    const std::uint32_t word = CLSAN_CANARY_WORD(state);
    std::memcpy(out, &word, 4);
  }
}

void RedZones::paint(std::byte* block) const {
  canary(0, width, block);
  canary(end(), total(), block + end());
}

ZoneChanges RedZones::inspect(const std::byte* block) const {
  return {inspect_zone(*this, block, 0, width), inspect_zone(*this, block, end(), total())};
}

ZoneChanges RedZones::repair(std::byte* block) const {
  const ZoneChanges changes = inspect(block);
  if (changes.before.count > 0 || changes.after.count > 0) paint(block);
  return changes;
}

}  // namespace clsan::shadow
