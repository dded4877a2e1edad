#include "shadow/allocation_numbers.h"

#include "device/abi/faults.h"

namespace clsan::shadow {

std::optional<std::uint32_t> AllocationNumbers::number_of(const Meaning& meaning) {
  const Memory& memory = *meaning.memory;
  const auto freed_at = meaning.is_freed ? std::optional{memory.released_at.load()} : std::nullopt;
  const PooledRange pooled = meaning.range ? meaning.range->pooled.value_or(PooledRange{}) : PooledRange{};
  const Key key{Life{memory.created_at, freed_at, memory.size}, memory.flags,
                Life{pooled.handed_out_at, pooled.freed_at, meaning.usable_size()}, pooled.name};
  const std::lock_guard lock{mutex_};
  if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
  const auto number = static_cast<std::uint32_t>(meanings_.size());
  if (!abi::clsan_is_allocation(abi::CLSAN_FIRST_ALLOCATION + number)) return std::nullopt;
  meanings_.push_back(meaning);
  return numbers_[key] = number;
}

AllocationNumbers::Meaning AllocationNumbers::meaning_of(std::uint32_t number) const {
  const std::lock_guard lock{mutex_};
  return meanings_.at(number);
}

}  // namespace clsan::shadow
