#include "checks/twins/findings/record.h"

#include <algorithm>

#include "checks/twins/findings/decoders.h"
#include "device/abi/floats.h"
#include "device/abi/shadow.h"

namespace clsan::twins {
namespace {

using Entry = abi::clsan_LogEntry;

std::int64_t offset_from(cl_ulong rank, const FaultRecord& access) {
  if (access.fault != abi::CLSAN_OUTSIDE && !access.is_noted) return static_cast<std::int64_t>(rank);
  const cl_ulong distance = abi::clsan_distance_of(rank);
  const cl_ulong measured_from = access.is_noted ? 0 : access.object_size - access.site().size;
  return static_cast<std::int64_t>(abi::clsan_is_before(rank) ? -distance : measured_from + distance);
}

/// The inverse of clsan_enter. A group's async copies get its first work-item.
std::array<std::uint64_t, 3> work_item_with(cl_ulong id, cl_ulong shape, const shadow::Geometry& geometry) {
  std::array<cl_ulong, 3> sides{};
  for (unsigned d = 0; d < 3; ++d) sides.at(d) = std::max<cl_ulong>(abi::clsan_side_of(shape, d), 1);
  const cl_ulong ids = abi::clsan_ids_in_group(sides[0] * sides[1] * sides[2]);
  cl_ulong group = id / ids;
  cl_ulong place = id % ids;
  std::array<std::uint64_t, 3> item{};
  for (size_t d = 0; d < 3; ++d) {
    const cl_ulong groups = (geometry.global.at(d) + sides.at(d) - 1) / sides.at(d);
    item.at(d) = geometry.offset.at(d) + group % groups * sides.at(d) + place % sides.at(d);
    group /= groups;
    place /= sides.at(d);
  }
  return item;
}

unsigned class_of(const compiler::Site& site) {
  if (site.is_atomic) return abi::CLSAN_ATOMIC;
  return site.writes ? abi::CLSAN_PLAIN_WRITE : abi::CLSAN_PLAIN_READ;
}

void unpack_ids(const Entry& entry, Packing packing, FaultRecord& access) {
  const shadow::Launch& launch = *access.launch;
  cl_ulong nearest = ~entry.inverted_nearest;
  if (access.fault == abi::CLSAN_RACE_IN_WARP) {
    access.lockstep_width = abi::clsan_warp_of(nearest);
    nearest = abi::clsan_without_warp(nearest);
  }
  constexpr std::array kNotedRaces{abi::CLSAN_NOTED_RACE, abi::CLSAN_NOTED_WRITES, abi::CLSAN_NOTED_UNFENCED,
                                   abi::CLSAN_NOTED_IN_WARP};
  access.is_noted = std::ranges::count(kNotedRaces, access.fault) > 0;
  if (access.is_uninit()) access.use = abi::clsan_other_id_of(nearest);
  const std::uint32_t other_site = abi::clsan_detail_of(access.object);
  access.object = abi::clsan_object_of(access.object);
  if (other_site != 0 && other_site <= launch.twin->sites.size()) access.other_site = other_site - 1;
  // The access on record may be the wrong one of a read and an atomic that one work-item made.
  if (access.is_race() && access.other() &&
      (class_of(access.site()) | class_of(*access.other())) != abi::CLSAN_PLAIN_WRITE)
    access.other_site.reset();
  if (access.other_site || packing == Packing::group) {
    access.other_item = work_item_with(abi::clsan_other_id_of(nearest), entry.size, launch.geometry);
  }
  access.work_item = work_item_with(abi::clsan_item_of(~entry.inverted_who), entry.size, launch.geometry);
  const shadow::Argument* argument =
      access.object < abi::CLSAN_FIRST_DECLARED ? &launch.arguments->list.at(access.object) : nullptr;
  // A lean twin counts from the argument itself.
  const size_t origin = argument && argument->memory() && !access.kernel().lean_cells ? argument->usable_origin() : 0;
  access.offset = static_cast<std::int64_t>(abi::clsan_offset_of(nearest) - origin);
  access.farthest = static_cast<std::int64_t>(abi::clsan_offset_of(entry.farthest) - origin);
}

/// The inverse of clsan_item.
std::array<std::uint64_t, 3> work_item_at(cl_ulong linear_id, const shadow::Geometry& geometry) {
  std::array<std::uint64_t, 3> item{};
  for (unsigned d = 0; d < 3; ++d) {
    item.at(d) = geometry.offset.at(d) + linear_id % geometry.global.at(d);
    linear_id /= geometry.global.at(d);
  }
  return item;
}

void unpack_access(const Entry& entry, FaultRecord& access) {
  access.offset = offset_from(~entry.inverted_nearest, access);
  access.farthest = offset_from(entry.farthest, access);
  access.work_item = work_item_at(abi::clsan_item_of(~entry.inverted_who), access.launch->geometry);
  for (unsigned d = 0; d < 3; ++d) access.pixel.at(d) = abi::clsan_coordinate_of(~entry.inverted_nearest, d);
}

void unpack_origin(const Entry& entry, FaultRecord& store) {
  const cl_ulong witness = ~entry.inverted_who;
  store.other_site = abi::clsan_detail_of(store.object) - 1;
  store.object = abi::clsan_object_of(store.object);
  store.work_item = work_item_at(abi::clsan_witness_item_of(witness), store.launch->geometry);
  store.source = abi::clsan_source_of(static_cast<std::uint32_t>(witness));
  store.is_noted = abi::clsan_is_guess(witness);
  store.operands = {entry.size, entry.inverted_nearest, entry.farthest};
}

std::uint64_t size_of_object(const FaultRecord& access) {
  const shadow::Launch& launch = *access.launch;
  const std::uint32_t root = abi::clsan_object_of(access.object);
  if (const std::uint32_t member = abi::clsan_detail_of(access.object))
    return launch.twin->declared.at(member - 1).size;
  if (root == abi::CLSAN_NULL_OBJECT) return 0;
  if (const auto allocation = access.allocation()) return allocation->usable_size();
  if (root >= abi::CLSAN_FIRST_DECLARED) return launch.twin->declared.at(root - abi::CLSAN_FIRST_DECLARED).size;
  const shadow::Argument& argument = launch.arguments->list.at(root);
  if (argument.kind == shadow::Argument::Kind::local) return argument.size;
  return argument.memory() ? argument.usable().size() : 0;
}

}  // namespace

FaultRecord decode(const Entry& entry, std::shared_ptr<const shadow::Launch> launch) {
  const auto site_and_fault = static_cast<std::uint32_t>(entry.site_and_fault);
  const Decoder& decoder = decoder_of(abi::clsan_fault_of(site_and_fault));
  FaultRecord access{.launch = std::move(launch),
                     .site_index = abi::clsan_site_of(site_and_fault),
                     .fault = decoder.fault,
                     .object = static_cast<std::uint32_t>(entry.object),
                     .object_size = entry.size,
                     .count = entry.count};
  if (decoder.packing == Packing::access && (entry.size == CLSAN_NOTED || entry.size == CLSAN_NOTED_WITH_OFFSET)) {
    access.is_noted = true;
    access.has_offset = entry.size == CLSAN_NOTED_WITH_OFFSET;
    access.object_size = size_of_object(access);
  }
  if (decoder.packing == Packing::origin) {
    unpack_origin(entry, access);
  } else {
    decoder.packing == Packing::access ? unpack_access(entry, access) : unpack_ids(entry, decoder.packing, access);
  }
  return access;
}

bool FaultRecord::is_race() const { return decoder_of(fault).describe == data_race; }

bool FaultRecord::is_uninit() const { return decoder_of(fault).describe == uninit_read; }

bool FaultRecord::is_non_finite_store() const { return decoder_of(fault).describe == nan_origin; }

bool FaultRecord::is_in_local() const {
  if (abi::clsan_is_allocation(object)) return false;
  return object >= abi::CLSAN_FIRST_DECLARED ||
         launch->arguments->list.at(object).kind == shadow::Argument::Kind::local;
}

const compiler::Declared* FaultRecord::private_variable() const {
  if (!abi::clsan_is_declared(object)) return nullptr;
  const compiler::Declared& declared = launch->twin->declared.at(object - abi::CLSAN_FIRST_DECLARED);
  return declared.space == compiler::Declared::Space::private_memory ? &declared : nullptr;
}

std::optional<shadow::AllocationNumbers::Meaning> FaultRecord::allocation() const {
  const std::uint32_t root = abi::clsan_object_of(object);
  if (!abi::clsan_is_allocation(root)) return std::nullopt;
  if (!launch->allocations) throw std::runtime_error{"a twin's log is damaged"};
  return launch->allocations->meaning_of(root - abi::CLSAN_FIRST_ALLOCATION);
}

const compiler::TwinKernelInfo& FaultRecord::kernel() const {
  return *std::ranges::find(launch->twin->kernels, launch->signature->name, &compiler::TwinKernelInfo::name);
}

const compiler::SpaceUse& FaultRecord::space() const { return is_in_local() ? kernel().local : kernel().global; }

}  // namespace clsan::twins
