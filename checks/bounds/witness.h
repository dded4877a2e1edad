#pragma once

#include "checks/bounds/evaluate.h"

/// A witness is a work-item that certainly makes an access. The search tries few, so finding none proves nothing.
namespace clsan::bounds {

struct Witness {
  Item item{};
  std::int64_t offset = 0;
};

/// The witnesses with the least and the greatest offset.
struct Reach {
  void include(const Witness& witness) {
    if (witness.offset < lowest.offset) lowest = witness;
    if (witness.offset > highest.offset) highest = witness;
  }

  Witness lowest;
  Witness highest;
};

/// The offsets from a pointer that lie in its memory: from `begin` to before `end`.
struct Bounds {
  [[nodiscard]] bool hold(std::int64_t offset, std::uint64_t size) const {
    return offset >= begin && offset <= end && size <= static_cast<std::uint64_t>(end - offset);
  }

  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Nothing unless the item certainly makes the access, which must have an offset.
std::optional<Witness> witness_at(const compiler::Access& access, const Inputs& inputs, const Item& item);

std::optional<Item> any_witness(const compiler::Access& access, const Inputs& inputs);

std::optional<Reach> reach_of(const compiler::Access& access, const Inputs& inputs);

/// A witness that leaves the bounds, as near to them as could be found.
std::optional<Witness> witness_outside(const compiler::Access& access, const Inputs& inputs, const Bounds& bounds);

}  // namespace clsan::bounds
