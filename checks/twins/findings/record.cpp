#include "checks/twins/findings/record.h"

#include <algorithm>

#include "checks/twins/shadow_memory/layout.h"

namespace clsan::twins {
namespace {

constexpr cl_ulong kItemMask = (cl_ulong{1} << 40) - 1;
constexpr cl_ulong kFaults = 16;
constexpr unsigned kIdBits = 30;

std::int64_t offset_from(cl_ulong rank, const FaultRecord& access) {
  if (access.fault != FaultRecord::Fault::outside) return static_cast<std::int64_t>(rank);
  const cl_ulong distance = rank / 2;
  return static_cast<std::int64_t>(rank % 2 == 1 ? -distance : distance + access.object_size - access.site().size);
}

/// The inverse of clsan_enter. A group's async copies get its first work-item.
std::array<std::uint64_t, 3> work_item_with(cl_ulong id, cl_ulong shape, const shadow::Geometry& geometry) {
  std::array<cl_ulong, 3> sides{};
  for (size_t d = 0; d < 3; ++d)
    sides.at(d) = std::max<cl_ulong>(shape >> (kShapeSideBits * d) & ((1U << kShapeSideBits) - 1), 1);
  const cl_ulong ids = sides[0] * sides[1] * sides[2] + 1;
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

/// As clsan_touch and clsan_blame record it.
FaultRecord decode_deep(const LogEntry& entry, FaultRecord access) {
  const shadow::Launch& launch = *access.launch;
  const cl_ulong nearest = ~entry.inverted_nearest;
  const std::uint32_t other_site = access.object >> 16;
  access.object &= 0xFFFF;
  if (other_site != 0 && other_site <= launch.twin->sites.size()) access.other_site = other_site - 1;
  // The access on record may be the wrong one of a read and an atomic that one work-item made.
  const auto class_of = [](const compiler::Site& site) { return site.is_atomic ? 2 : (site.writes ? 3 : 1); };
  if (access.is_race() && access.other() && (class_of(access.site()) | class_of(*access.other())) != 3)
    access.other_site.reset();
  if (access.other_site || access.fault >= FaultRecord::Fault::diverged) {
    access.other_item = work_item_with(nearest & ((1U << kIdBits) - 1), entry.size, launch.geometry);
  }
  access.work_item = work_item_with(~entry.inverted_who & kItemMask, entry.size, launch.geometry);
  const shadow::Memory* memory =
      access.object < compiler::kFirstDeclared ? launch.arguments->list.at(access.object).memory() : nullptr;
  const size_t origin = memory ? memory->origin : 0;
  access.offset = static_cast<std::int64_t>((nearest >> kIdBits) - origin);
  access.farthest = static_cast<std::int64_t>((entry.farthest >> kIdBits) - origin);
  return access;
}

}  // namespace

FaultRecord decode(const LogEntry& entry, std::shared_ptr<const shadow::Launch> launch) {
  FaultRecord access{.launch = std::move(launch),
                     .site_index = static_cast<std::uint32_t>(entry.site_and_fault / kFaults),
                     .fault = static_cast<FaultRecord::Fault>(entry.site_and_fault % kFaults),
                     .object = static_cast<std::uint32_t>(entry.object),
                     .object_size = entry.size,
                     .count = entry.count};
  if (access.fault > FaultRecord::Fault::forbidden) return decode_deep(entry, std::move(access));
  access.offset = offset_from(~entry.inverted_nearest, access);
  access.farthest = offset_from(entry.farthest, access);
  cl_ulong item = ~entry.inverted_who & kItemMask;
  const shadow::Geometry& geometry = access.launch->geometry;
  for (size_t d = 0; d < 3; ++d) {
    access.work_item.at(d) = geometry.offset.at(d) + item % geometry.global.at(d);
    item /= geometry.global.at(d);
    const auto folded = static_cast<std::int32_t>(~entry.inverted_nearest >> (21 * d) & 0x1FFFFF);
    access.pixel.at(d) = folded % 2 == 1 ? -(folded + 1) / 2 : folded / 2;
  }
  return access;
}

bool FaultRecord::is_in_local() const {
  return object >= compiler::kFirstDeclared || launch->arguments->list.at(object).kind == shadow::Argument::Kind::local;
}

const compiler::SpaceUse& FaultRecord::space() const {
  const auto kernel =
      std::ranges::find(launch->twin->kernels, launch->signature->name, &compiler::TwinKernelInfo::name);
  return is_in_local() ? kernel->local : kernel->global;
}

}  // namespace clsan::twins
