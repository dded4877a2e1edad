#include "checks/bounds/witness.h"

#include <algorithm>

namespace clsan::bounds {
namespace {

using compiler::Access;

bool passes(const Access& access, const Inputs& inputs, const Item& item) {
  return std::ranges::all_of(
      access.guards, [&](const compiler::Formula& guard) { return evaluate(guard, inputs, item).value_or(0) != 0; });
}

Item last_item(const shadow::Geometry& geometry) {
  return {geometry.global[0] - 1, geometry.global[1] - 1, geometry.global[2] - 1};
}

/// The first corner of the box for which `wanted` holds.
template <typename Predicate>
std::optional<Item> find_corner(const Item& low, const Item& high, Predicate wanted) {
  unsigned flat_axes = 0;
  for (unsigned axis = 0; axis < low.size(); ++axis) flat_axes |= low[axis] == high[axis] ? 1U << axis : 0;
  for (unsigned corner = 0; corner < 8; ++corner) {
    if (corner & flat_axes) continue;
    const Item item{(corner & 1 ? high : low)[0], (corner & 2 ? high : low)[1], (corner & 4 ? high : low)[2]};
    if (wanted(item)) return item;
  }
  return std::nullopt;
}

/// Moves an item for which `holds` is true towards `goal`, one axis after another, for as long as it stays true.
template <typename Predicate>
Item push(Item item, const Item& goal, Predicate holds) {
  for (size_t axis = item.size(); axis-- > 0;) {
    Item probe = item;
    std::uint64_t bad = goal[axis];
    for (probe[axis] = bad; probe[axis] != item[axis];) {
      (holds(probe) ? item[axis] : bad) = probe[axis];
      probe[axis] = item[axis] < bad ? item[axis] + (bad - item[axis]) / 2 : item[axis] - (item[axis] - bad) / 2;
    }
  }
  return item;
}

}  // namespace

std::optional<Witness> witness_at(const Access& access, const Inputs& inputs, const Item& item) {
  const auto offset = passes(access, inputs, item) ? evaluate(*access.offset, inputs, item) : std::nullopt;
  if (!offset) return std::nullopt;
  return Witness{item, *offset};
}

std::optional<Item> any_witness(const Access& access, const Inputs& inputs) {
  const auto runs = [&](const Item& item) { return passes(access, inputs, item); };
  const Item last = last_item(inputs.geometry);
  if (const auto corner = find_corner({}, last, runs)) return corner;
  // Stencils leave out a border.
  Item near{};
  Item middle{};
  for (size_t axis = 0; axis < last.size(); ++axis) {
    near[axis] = std::min<std::uint64_t>(1, last[axis]);
    middle[axis] = last[axis] / 2;
  }
  return find_corner(near, middle, runs);
}

std::optional<Reach> reach_of(const Access& access, const Inputs& inputs) {
  const auto start = access.offset ? any_witness(access, inputs) : std::nullopt;
  if (!start) return std::nullopt;
  const auto runs = [&](const Item& item) { return passes(access, inputs, item); };
  std::optional<Reach> reach;
  find_corner(push(*start, {}, runs), push(*start, last_item(inputs.geometry), runs), [&](const Item& item) {
    if (const auto witness = witness_at(access, inputs, item)) {
      if (!reach) reach = Reach{*witness, *witness};
      reach->include(*witness);
    }
    return false;
  });
  return reach;
}

std::optional<Witness> witness_outside(const Access& access, const Inputs& inputs, const Bounds& bounds) {
  if (!access.offset) return std::nullopt;
  // Most launches fit even without their guards, which saves the search.
  const auto may_leave = [&](const Item& item) {
    const auto offset = evaluate(*access.offset, inputs, item);
    return !offset || !bounds.hold(*offset, access.size);
  };
  if (!find_corner({}, last_item(inputs.geometry), may_leave)) return std::nullopt;
  const auto reach = reach_of(access, inputs);
  if (!reach) return std::nullopt;

  const bool before = reach->lowest.offset < bounds.begin;
  if (!before && bounds.hold(reach->highest.offset, access.size)) return std::nullopt;
  const auto leaves = [&](const Item& item) {
    const auto witness = witness_at(access, inputs, item);
    return witness && (witness->offset < bounds.begin) == before && !bounds.hold(witness->offset, access.size);
  };
  const auto& [from, to] = before ? std::tie(reach->lowest, reach->highest) : std::tie(reach->highest, reach->lowest);
  return witness_at(access, inputs, push(from.item, to.item, leaves));
}

}  // namespace clsan::bounds
