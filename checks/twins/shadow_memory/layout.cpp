#include "checks/twins/shadow_memory/layout.h"

#include <algorithm>
#include <bit>

namespace clsan::twins {
namespace {

using shadow::Argument;

constexpr cl_ulong kInLocal = 4;
constexpr size_t kCell = sizeof(cl_ulong);
constexpr unsigned kWordGrain = 2;
constexpr unsigned kShapeModeShift = 48;
constexpr unsigned kMostIdBits = 30;
/// Of a cell of global memory, for the site, the id and the epoch.
constexpr unsigned kFreeBits = 43;
/// Cells for single bytes take eight times the memory, so they are only for small buffers.
constexpr size_t kRoomForFineCells = size_t{16} << 20;

/// Overlapping arguments, which share their cells.
struct Region {
  const shadow::Object* root;
  size_t begin;
  size_t end;
  bool is_written;
  std::vector<std::uint32_t> arguments;
};

size_t whole_words(size_t bytes) { return (bytes + 3) / 4 * 4; }
size_t cell_bytes(size_t bytes, unsigned grain) { return (whole_words(bytes) >> grain) * kCell; }

std::vector<Region> written_regions(const shadow::Signature& signature, const shadow::Arguments& arguments) {
  std::vector<Region> all;
  for (std::uint32_t index = 0; index < arguments.list.size(); ++index) {
    const shadow::Memory* memory = arguments.list[index].memory();
    const shadow::Parameter& parameter = signature.parameters[index];
    if (!memory || !parameter.takes_buffer()) continue;
    all.push_back(
        {&memory->whole(), memory->origin / 4 * 4, memory->origin + memory->size, parameter.may_write, {index}});
  }
  std::ranges::sort(all, {}, [](const Region& region) { return std::pair{region.root, region.begin}; });
  std::vector<Region> merged;
  for (Region& next : all) {
    if (merged.empty() || merged.back().root != next.root || merged.back().end <= next.begin) {
      merged.push_back(std::move(next));
      continue;
    }
    merged.back().end = std::max(merged.back().end, next.end);
    merged.back().is_written |= next.is_written;
    merged.back().arguments.push_back(next.arguments[0]);
  }
  std::erase_if(merged, [](const Region& region) { return !region.is_written; });
  std::ranges::sort(merged, {},
                    [](const Region& region) { return std::pair{region.end - region.begin, region.arguments[0]}; });
  return merged;
}

/// Each group has one more id than work-items, and a driver's own choice may be groups of one.
unsigned id_bits(const shadow::Geometry& geometry) {
  if (!geometry.has_local) return std::bit_width(2 * geometry.work_items());
  size_t groups = 1;
  for (size_t d = 0; d < 3; ++d)
    groups *= (geometry.global[d] + geometry.local[d] - 1) / std::max<size_t>(geometry.local[d], 1);
  return std::bit_width(groups * (geometry.local[0] * geometry.local[1] * geometry.local[2] + 1));
}

}  // namespace

ShadowLayout::ShadowLayout(const Request& request) : places(request.arguments.list.size()) {
  const shadow::Geometry& geometry = request.geometry;
  const unsigned ids = request.finds ? id_bits(geometry) : 0;
  const unsigned least_epoch_bits = request.twin.has_sub_group_barriers ? 6 : 2;
  const auto site_bits = static_cast<unsigned>(std::bit_width(request.twin.sites.size()));
  has_too_many_work_items = ids > kMostIdBits || ids + site_bits + least_epoch_bits > kFreeBits;
  if (has_too_many_work_items) return;
  if (geometry.has_local)
    plan.s[0] = geometry.local[0] | geometry.local[1] << kShapeSideBits | geometry.local[2] << 2 * kShapeSideBits;
  plan.s[0] |= cl_ulong{ids} << 3 * kShapeSideBits | request.finds << kShapeModeShift;
  if (request.kernel.shares) lay_out_local(request);
  lay_out_global(request);
}

void ShadowLayout::lay_out_local(const Request& request) {
  const cl_ulong finds = request.finds & ~kFindsDivergence;
  const std::vector<Argument>& arguments = request.arguments.list;
  const std::vector<std::uint32_t>& variables = request.kernel.local_variables;
  const auto fits = [&](size_t bytes, unsigned grain) {
    return local_bytes + cell_bytes(bytes, grain) <= request.local_room;
  };
  local_bytes = kGroupHeader;
  size_t covered = 0;
  if (finds != 0) {
    size_t all = variables.empty() ? 0 : variables.back();
    for (const Argument& argument : arguments)
      all += argument.kind == Argument::Kind::local ? whole_words(argument.size) : 0;
    unsigned grain = std::countr_zero(request.kernel.local.finest_access);
    if (!fits(all, grain)) grain = kWordGrain;
    plan.s[0] |= cl_ulong{grain} << kShapeModeShift;

    for (const std::uint32_t end : variables) covered = fits(end, grain) ? end : covered;
    has_variables_without_cells = !variables.empty() && covered < variables.back();
    local_bytes += cell_bytes(covered, grain);
    for (std::uint32_t index = 0; index < arguments.size(); ++index) {
      if (arguments[index].kind != Argument::Kind::local) continue;
      if (!fits(arguments[index].size, grain)) {
        without_cells.push_back(index);
        continue;
      }
      places[index] = {{kInLocal | finds | grain, local_bytes / kCell}};
      local_bytes += cell_bytes(arguments[index].size, grain);
    }
  }
  plan.s[1] = covered << 32 | local_bytes / kCell;
}

void ShadowLayout::lay_out_global(const Request& request) {
  for (size_t index = 0; index < places.size(); ++index) {
    const shadow::Memory* memory = request.arguments.list[index].memory();
    if (memory) places[index].s[0] = memory->origin << 8 | kWordGrain;
  }
  if (!(request.finds & kFindsRaces)) return;
  for (const Region& region : written_regions(request.signature, request.arguments)) {
    unsigned grain = std::countr_zero(request.kernel.global.finest_access);
    const auto end_with = [&](unsigned used) { return global_bytes + cell_bytes(region.end - region.begin, used); };
    if (end_with(grain) > std::min(kRoomForFineCells, request.global_room)) grain = kWordGrain;
    if (end_with(grain) > request.global_room) {
      without_cells.insert(without_cells.end(), region.arguments.begin(), region.arguments.end());
      continue;
    }
    for (const std::uint32_t index : region.arguments) {
      places[index] = {{request.arguments.list[index].memory()->origin << 8 | kFindsRaces | grain,
                        (kSideTable + global_bytes) / kCell - (region.begin >> grain)}};
    }
    global_bytes = end_with(grain);
  }
}

}  // namespace clsan::twins
