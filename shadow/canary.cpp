#include "shadow/canary.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>

namespace clsan::shadow {
namespace {

constexpr std::uint32_t kStep = 0x9E3779B1;

// Every byte lies in 0x80..0xBF. That is never zero, -1 or a small integer, and as a float of any width it is small
// and negative, so that adding to it or scaling it changes it.
constexpr std::uint32_t shape(std::uint32_t state) { return (state & 0x3F3F3F3F) | 0x80808080; }

std::uint32_t state_at(std::uint32_t seed, std::size_t position) {
  return seed + static_cast<std::uint32_t>(position / 4) * kStep;
}

std::byte canary_byte(std::uint32_t seed, std::size_t position) {
  return static_cast<std::byte>(shape(state_at(seed, position)) >> (position % 4 * 8));
}

bool intact(std::uint32_t seed, const std::byte* block, std::size_t from, std::size_t to) {
  for (; from % 4 != 0; ++from) {
    if (block[from] != canary_byte(seed, from)) return false;
  }
  std::uint32_t difference = 0;
  for (std::uint32_t state = state_at(seed, from); from < to; from += 4, state += kStep) {
    std::uint32_t word = 0;
    std::memcpy(&word, block + from, 4);
    difference |= word ^ shape(state);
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
  for (std::uint32_t state = state_at(seed, from); from < to; from += 4, out += 4, state += kStep) {
    const std::uint32_t word = shape(state);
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
