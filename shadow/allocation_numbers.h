#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "shadow/memory.h"
#include "shadow/usable_range.h"

namespace clsan::shadow {

/// The numbers by which twins' faults name SVM and USM allocations. Allocations that a report cannot tell apart, such
/// as the nodes of a list, share one. A number never changes its meaning, so a fault can be explained at any time.
class AllocationNumbers {
 public:
  struct Meaning {
    [[nodiscard]] size_t usable_size() const { return range ? range->span.size() : memory->size; }

    std::shared_ptr<const Memory> memory;      ///< The first that was given the number.
    bool is_freed = false;                     ///< When it was given the number, as is the next.
    std::shared_ptr<const UsableRange> range;  ///< Null unless a pool limits it.
  };

  /// Nothing once all numbers are taken.
  std::optional<std::uint32_t> number_of(const Meaning& meaning);
  /// Throws std::out_of_range for a number that was never given.
  [[nodiscard]] Meaning meaning_of(std::uint32_t number) const;

 private:
  /// Where it began, where it ended, and its size.
  using Life = std::tuple<report::Stack, std::optional<report::Stack>, size_t>;
  /// The allocation's life and flags, and the life and name of its pooled range.
  using Key = std::tuple<Life, cl_mem_flags, Life, std::string>;

  mutable std::mutex mutex_;
  std::map<Key, std::uint32_t> numbers_;
  std::vector<Meaning> meanings_;
};

}  // namespace clsan::shadow
