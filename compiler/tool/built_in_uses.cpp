#include "compiler/tool/built_in_uses.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace clsan::compiler {
namespace {

using Extent = PointerUse::Extent;

PointerUse vector_use(std::string_view function) {
  const bool loads = function.starts_with("vload");
  PointerUse use{.reads = loads, .writes = !loads, .extent = Extent::vector};
  if (const auto digit = function.find_first_of("123456789"); digit != std::string_view::npos) {
    std::from_chars(function.data() + digit, function.data() + function.size(), use.lanes);
  }
  const bool aligned = function.starts_with("vloada_") || function.starts_with("vstorea_");
  use.stride = aligned && use.lanes == 3 ? 4 : use.lanes;
  return use;
}

PointerUse atomic_use(std::string_view function) {
  if (function.starts_with("atomic_load")) return {.reads = true};
  if (function.starts_with("atomic_store") || function.starts_with("atomic_flag_clear") || function == "atomic_init") {
    return {.writes = true};
  }
  const bool compares = function.ends_with("cmpxchg") || function.starts_with("atomic_compare");
  return {.reads = true, .writes = true, .write_is_conditional = compares};
}

}  // namespace

std::optional<PointerUse> pointer_use(std::string_view function, unsigned argument) {
  static const std::set<std::string_view> with_second_result = {"fract", "frexp",  "lgamma_r",
                                                                "modf",  "remquo", "sincos"};
  if (function.starts_with("vload") || function.starts_with("vstore")) return vector_use(function);
  if (function.starts_with("atomic_") || function.starts_with("atom_")) return atomic_use(function);
  if (with_second_result.contains(function)) return PointerUse{.writes = true};
  if ((function == "async_work_group_copy" || function == "async_work_group_strided_copy") && argument < 2) {
    const Extent extent = function == "async_work_group_copy" ? Extent::copy : Extent::unknown;
    return PointerUse{.reads = argument == 1, .writes = argument == 0, .extent = extent};
  }
  if (function == "printf") return PointerUse{.reads = true, .extent = Extent::unknown};
  if (function == "prefetch") return PointerUse{.extent = Extent::unknown};
  return std::nullopt;
}

bool only_moves_bits(std::string_view function) {
  static constexpr std::string_view families[] = {
      "shuffle", "select", "bitselect", "atomic_xchg", "sub_group_", "intel_sub_group_", "work_group_broadcast", "__"};
  if (function.starts_with("vstore")) return function.find("half") == std::string_view::npos;
  return std::ranges::any_of(families, [&](std::string_view family) { return function.starts_with(family); });
}

}  // namespace clsan::compiler
