#include "launch/fault_log.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "report/reporter.h"

namespace clsan::launch {
namespace {

using shadow::driver;

// The layout, the inversions and the ranks are those of clsan_record in the twin's runtime.
struct Entry {
  cl_ulong key, owner, site_and_fault, object, size, inverted_nearest, inverted_who, farthest, count, last, repeats;
};

struct Table {
  cl_uint flag, unused;
  cl_ulong overflowed;
  std::array<Entry, 1024> entries;
};

constexpr cl_ulong kItemMask = (cl_ulong{1} << 40) - 1;
constexpr cl_ulong kFaults = 16;
constexpr unsigned kIdBits = 30;

std::int64_t offset_from(cl_ulong rank, const BadAccess& access) {
  if (access.fault != BadAccess::Fault::outside) return static_cast<std::int64_t>(rank);
  const cl_ulong distance = rank / 2;
  return static_cast<std::int64_t>(rank % 2 == 1 ? -distance : distance + access.object_size - access.site().size);
}

/// The inverse of clsan_enter. A group's async copies get its first work-item.
std::array<std::uint64_t, 3> work_item_with(cl_ulong id, cl_ulong shape, const Geometry& geometry) {
  std::array<cl_ulong, 3> sides{};
  for (size_t d = 0; d < 3; ++d) sides.at(d) = std::max<cl_ulong>(shape >> (14 * d) & 0x3FFF, 1);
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
BadAccess decode_deep(const Entry& entry, BadAccess access) {
  const launch::Launch& launch = *access.launch;
  const cl_ulong nearest = ~entry.inverted_nearest;
  const std::uint32_t other_site = access.object >> 16;
  access.object &= 0xFFFF;
  if (other_site != 0 && other_site <= launch.twin->sites.size()) access.other_site = other_site - 1;
  // The access on record may be the wrong one of a read and an atomic that one work-item made.
  const auto class_of = [](const compiler::Site& site) { return site.is_atomic ? 2 : (site.writes ? 3 : 1); };
  if (access.is_race() && access.other() && (class_of(access.site()) | class_of(*access.other())) != 3)
    access.other_site.reset();
  if (access.other_site || access.fault >= BadAccess::Fault::diverged) {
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

BadAccess decode(const Entry& entry, std::shared_ptr<const Launch> launch) {
  BadAccess access{.launch = std::move(launch),
                   .site_index = static_cast<std::uint32_t>(entry.site_and_fault / kFaults),
                   .fault = static_cast<BadAccess::Fault>(entry.site_and_fault % kFaults),
                   .object = static_cast<std::uint32_t>(entry.object),
                   .object_size = entry.size,
                   .count = entry.count};
  if (access.fault > BadAccess::Fault::forbidden) return decode_deep(entry, std::move(access));
  access.offset = offset_from(~entry.inverted_nearest, access);
  access.farthest = offset_from(entry.farthest, access);
  cl_ulong item = ~entry.inverted_who & kItemMask;
  const Geometry& geometry = access.launch->geometry;
  for (size_t d = 0; d < 3; ++d) {
    access.work_item.at(d) = geometry.offset.at(d) + item % geometry.global.at(d);
    item /= geometry.global.at(d);
    const auto folded = static_cast<std::int32_t>(~entry.inverted_nearest >> (21 * d) & 0x1FFFFF);
    access.pixel.at(d) = folded % 2 == 1 ? -(folded + 1) / 2 : folded / 2;
  }
  return access;
}

}  // namespace

bool BadAccess::is_in_local() const {
  return object >= compiler::kFirstDeclared || launch->arguments->list.at(object).is == shadow::Argument::Is::local;
}

const compiler::SpaceUse& BadAccess::space() const {
  const auto kernel = std::ranges::find(launch->twin->kernels, launch->signature->name, &compiler::TwinKernel::name);
  return is_in_local() ? kernel->local : kernel->global;
}

FaultLog::FaultLog(const shadow::Context& context, std::shared_ptr<shadow::Workshop> workshop,
                   const shadow::Device& device)
    : workshop_(std::move(workshop)),
      host_block_(shadow::allocate_host_block(sizeof(Table))),
      is_on_host_(context.on_host) {
  std::memset(host_block_.get(), 0, sizeof(Table));
  if (is_on_host_) {
    table_ = shadow::buffer_over(workshop_->context(), CL_MEM_READ_WRITE, host_block_, 0, sizeof(Table));
  } else {
    table_.reset(driver().clCreateBuffer(workshop_->context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof(Table),
                                         host_block_.get(), nullptr));
    flag_ = shadow::HostLocatedBuffer::create(workshop_, device, sizeof(cl_uint));
  }
  if (!table_) throw std::runtime_error{"the driver has no room for the log of faults"};
  ++workshop_->buffers;
}

FaultLog::~FaultLog() { --workshop_->buffers; }

bool FaultLog::fetch(size_t bytes) {
  if (is_on_host_ || driver().clEnqueueReadBuffer(workshop_->queue(), table(), CL_TRUE, 0, bytes, host_block_.get(), 0,
                                                  nullptr, nullptr) == CL_SUCCESS) {
    return true;
  }
  report::note({"The driver did not hand over what twins recorded, so some faults may be missing."});
  return false;
}

// Launches that are still running may write the flag and the table meanwhile. Only finished ones' entries are used.
[[gnu::no_sanitize("thread")]] bool FaultLog::has_news() {
  if (!flag_ && !fetch(sizeof(cl_uint))) return false;
  const cl_uint flag = *static_cast<const volatile cl_uint*>(flag_ ? flag_->bytes() : host_block_.get());
  return std::exchange(seen_flag_, flag) != flag;
}

[[gnu::no_sanitize("thread")]] void FaultLog::collect(std::span<const std::shared_ptr<const Launch>> finished,
                                                      std::vector<BadAccess>& found) {
  if (finished.empty() || (!has_news() && !awaits_launches_) || !fetch(sizeof(Table))) return;
  const auto& table = *reinterpret_cast<const Table*>(host_block_.get());
  if (table.overflowed != 0) report::note({"More than 1024 sites had faults, and the rest are not reported."});
  awaits_launches_ = false;
  for (size_t index = 0; index < table.entries.size(); ++index) {
    const Entry& entry = table.entries.at(index);
    if (entry.owner == 0) continue;
    auto reported = reported_.find(index);
    if (reported == reported_.end()) {
      const auto owner = std::ranges::find(finished, static_cast<std::uint32_t>(entry.owner), &Launch::serial);
      awaits_launches_ |= owner == finished.end();
      if (owner == finished.end()) continue;
      reported = reported_.emplace(index, Reported{found.emplace_back(decode(entry, *owner))}).first;
    }
    const std::uint64_t repeats = entry.repeats;
    if (repeats == reported->second.repeats) continue;
    found.emplace_back(reported->second.access).occurrences =
        repeats - std::exchange(reported->second.repeats, repeats);
  }
}

}  // namespace clsan::launch
