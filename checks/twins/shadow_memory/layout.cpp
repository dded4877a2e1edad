#include "checks/twins/shadow_memory/layout.h"

#include <algorithm>
#include <bit>

namespace clsan::twins {
namespace {

using shadow::Argument;

constexpr size_t kCell = sizeof(abi::Cell);
constexpr unsigned kWordGrain = abi::CLSAN_WORD_GRAIN;
/// Cells for single bytes take eight times the memory, so they are only for small buffers.
constexpr size_t kRoomForFineCells = size_t{16} << 20;

/// Overlapping arguments, which share their cells.
struct Overlap {
  const shadow::Object* root;
  size_t begin;
  size_t end;
  bool is_written;
  std::vector<std::uint32_t> arguments;
};

size_t whole_words(size_t bytes) { return (bytes + 3) / 4 * 4; }
size_t whole_cells(size_t bytes) { return (bytes + kCell - 1) / kCell * kCell; }
size_t cell_bytes(size_t bytes, unsigned grain, size_t cell = kCell) {
  return whole_cells((whole_words(bytes) >> grain) * cell);
}

/// In a full twin, all local memory has the finest grain that is needed, if that fits.
unsigned grain_in_local(const ShadowLayout::Request& request) {
  const std::vector<std::uint32_t>& variables = request.kernel.local_variables;
  size_t all = variables.empty() ? 0 : variables.back();
  for (const Argument& argument : request.arguments.list)
    all += argument.kind == Argument::Kind::local ? whole_words(argument.size) : 0;
  const unsigned finest = std::countr_zero(request.kernel.local.finest_access);
  return abi::kGroupHeaderBytes + cell_bytes(all, finest) <= request.local_room ? finest : kWordGrain;
}

std::vector<Overlap> written_regions(const ShadowLayout::Request& request) {
  const shadow::Arguments& arguments = request.arguments;
  std::vector<Overlap> all;
  for (std::uint32_t index = 0; index < arguments.list.size(); ++index) {
    const shadow::Memory* memory = arguments.list[index].memory();
    const shadow::Parameter& parameter = request.signature.parameters[index];
    if (!memory || !parameter.takes_buffer()) continue;
    // A stored pointer may lead back into any argument.
    const bool is_written = parameter.may_write || (request.kernel.takes_allocations && !parameter.is_const);
    all.push_back({&memory->whole(), memory->origin / 4 * 4, memory->origin + memory->size, is_written, {index}});
  }
  std::ranges::sort(all, {}, [](const Overlap& region) { return std::pair{region.root, region.begin}; });
  std::vector<Overlap> merged;
  for (Overlap& next : all) {
    if (merged.empty() || merged.back().root != next.root || merged.back().end <= next.begin) {
      merged.push_back(std::move(next));
      continue;
    }
    merged.back().end = std::max(merged.back().end, next.end);
    merged.back().is_written |= next.is_written;
    merged.back().arguments.push_back(next.arguments[0]);
  }
  std::erase_if(merged, [](const Overlap& region) { return !region.is_written; });
  std::ranges::sort(merged, {},
                    [](const Overlap& region) { return std::pair{region.end - region.begin, region.arguments[0]}; });
  return merged;
}

/// Each group has one more id than work-items, and a driver's own choice may be groups of one.
unsigned id_bits(const shadow::Geometry& geometry) {
  if (!geometry.has_local) return std::bit_width(2 * geometry.work_items());
  size_t groups = 1;
  for (size_t d = 0; d < 3; ++d)
    groups *= (geometry.global[d] + geometry.local[d] - 1) / std::max<size_t>(geometry.local[d], 1);
  return std::bit_width(groups * abi::clsan_ids_in_group(geometry.local[0] * geometry.local[1] * geometry.local[2]));
}

}  // namespace

ShadowLayout::ShadowLayout(const Request& request) : places(request.arguments.list.size()) {
  const shadow::Geometry& geometry = request.geometry;
  const unsigned ids = request.finds ? id_bits(geometry) : 0;
  has_too_many_work_items = !abi::can_hold_ids(ids, request.twin.sites.size(), request.twin.has_sub_group_barriers);
  if (has_too_many_work_items) return;
  const auto [x, y, z] = geometry.local;
  const unsigned grain = request.kernel.shares ? lay_out_local(request) : 0;
  layout.s[0] =
      abi::clsan_pack_shape(geometry.has_local ? abi::clsan_pack_sides(x, y, z) : 0, ids, request.finds | grain);
  lay_out_global(request);
}

unsigned ShadowLayout::lay_out_local(const Request& request) {
  const cl_ulong finds = request.finds & (abi::CLSAN_FINDS_RACES | abi::CLSAN_FINDS_UNINIT);
  const std::optional<compiler::LeanCells>& lean = request.kernel.lean_cells;
  const size_t cell = lean ? sizeof(abi::LeanCell) : kCell;
  const unsigned grain = finds == 0 || lean ? 0 : grain_in_local(request);
  local_bytes = abi::kGroupHeaderBytes;
  const bool has_cells = finds != 0 || lean;
  const size_t covered = has_cells ? lay_out_variables(request, grain) : 0;
  for (std::uint32_t index = 0; index < places.size() && has_cells; ++index) {
    const Argument& argument = request.arguments.list[index];
    if (argument.kind != Argument::Kind::local) continue;
    const unsigned own_grain = lean ? lean->grains.at(index) : grain;
    const size_t end = local_bytes + cell_bytes(argument.size, own_grain, cell);
    if (end > request.local_room) {
      without_cells.push_back(index);
      continue;
    }
    places[index] = {{abi::clsan_pack_place(0, abi::CLSAN_IN_LOCAL | finds | own_grain), local_bytes / cell}};
    local_bytes = end;
  }
  layout.s[1] = abi::clsan_pack_local_layout(covered, local_bytes / kCell);
  return grain;
}

size_t ShadowLayout::lay_out_variables(const Request& request, unsigned grain) {
  if (const auto& lean = request.kernel.lean_cells) {
    local_bytes += whole_cells(lean->of_variables * sizeof(abi::LeanCell));
    has_variables_without_cells = local_bytes > request.local_room;
    return 0;
  }
  const std::vector<std::uint32_t>& variables = request.kernel.local_variables;
  size_t covered = 0;
  for (const std::uint32_t end : variables)
    covered = local_bytes + cell_bytes(end, grain) <= request.local_room ? end : covered;
  has_variables_without_cells =
      request.kernel.has_oversized_variables || (!variables.empty() && covered < variables.back());
  local_bytes += cell_bytes(covered, grain);
  return covered;
}

void ShadowLayout::lay_out_global(const Request& request) {
  global_bytes = request.cells_of_table;
  for (size_t index = 0; index < places.size(); ++index) {
    const Argument& argument = request.arguments.list[index];
    if (argument.memory()) places[index].s[0] = abi::clsan_pack_place(argument.usable_origin(), kWordGrain);
  }
  if (!(request.finds & abi::CLSAN_FINDS_RACES)) return;
  const std::optional<compiler::LeanCells>& lean = request.kernel.lean_cells;
  const size_t cell = lean ? sizeof(abi::LeanCell) * (lean->are_paired ? 2 : 1) : kCell;
  for (const Overlap& region : written_regions(request)) {
    const auto end_with = [&](unsigned used) {
      return global_bytes + cell_bytes(region.end - region.begin, used, cell);
    };
    unsigned grain = std::countr_zero(request.kernel.global.finest_access);
    if (end_with(grain) > std::min(kRoomForFineCells, request.global_room)) grain = kWordGrain;
    if (lean) grain = lean->grains.at(region.arguments[0]);
    const auto has_other_grain = [&](std::uint32_t index) { return lean && lean->grains.at(index) != grain; };
    if (end_with(grain) > request.global_room || std::ranges::any_of(region.arguments, has_other_grain)) {
      without_cells.insert(without_cells.end(), region.arguments.begin(), region.arguments.end());
      continue;
    }
    for (const std::uint32_t index : region.arguments) {
      places[index] = {
          {abi::clsan_pack_place(request.arguments.list[index].usable_origin(), abi::CLSAN_FINDS_RACES | grain),
           (abi::kSideTableBytes + global_bytes) / cell - (region.begin >> grain)}};
    }
    global_bytes = end_with(grain);
  }
}

}  // namespace clsan::twins
