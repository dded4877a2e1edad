#include <fmt/format.h>

#include "checks/twins/findings/aliases.h"
#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"
#include "shadow/describe.h"

namespace clsan::twins {
namespace {

using compiler::Site;

/// Puts the write first, so that the report does not depend on which access the device ran first.
FaultRecord in_order(FaultRecord access) {
  if (!access.other_site) return access;
  const auto rank = [&](std::uint32_t index) {
    const Site& site = access.launch->twin->sites.at(index);
    return std::tuple{!site.writes, site.is_atomic, index};
  };
  if (rank(*access.other_site) < rank(access.site_index)) {
    std::swap(*access.other_site, access.site_index);
    std::swap(*access.other_item, access.work_item);
  }
  return access;
}

std::string deed(const Site& site, const std::array<std::uint64_t, 3>& item) {
  const char* verb =
      site.is_atomic ? "atomically updated" : (!site.writes ? "read" : (site.reads ? "updated" : "wrote"));
  return fmt::format("{} ({}) {}", site.is_async_copy ? "the async copy of the group of work-item" : "work-item",
                     fmt::join(item, ","), verb);
}

std::string cure(const FaultRecord& access) {
  const Site* other = access.other();
  const char* fence = access.is_in_local() ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  if (access.is_noted)
    return "if it happens again, another report names the other access. With --lean-twins=0 the first one does.";
  if (access.fault == abi::CLSAN_EQUAL_WRITES)
    return "this is harmless on most devices, but undefined. Let one work-item write, or use atomic_xchg.";
  if (access.fault == abi::CLSAN_RACE_OF_GROUPS) {
    return "they are in different work-groups, so no barrier can cure it. Use atomics for both, give each its own "
           "element, or split the kernel into two launches.";
  }
  if (access.fault == abi::CLSAN_UNFENCED) {
    return fmt::format(
        "a barrier lies between them, but without {0} it need not order this memory. Most devices order it anyway. Add "
        "{0}.",
        fence);
  }
  if (!access.launch->geometry.has_local)
    return "the driver chose the work-groups, so a barrier is no cure. Give each work-item its own element, or use "
           "atomics.";
  if (access.site().is_async_copy || (other && other->is_async_copy)) {
    return fmt::format(
        "a copy needs barrier({}) after the accesses before it, and wait_group_events before those after it.", fence);
  }
  if (other == &access.site()) {
    return "both ran the same statement, so a barrier cures it only between the rounds of a loop. Otherwise let one "
           "work-item write, or use atomics.";
  }
  return fmt::format("they are in one work-group, so barrier({}) between the two accesses cures it.", fence);
}

const char* doubt(const FaultRecord& access) {
  if (access.fault == abi::CLSAN_NOTED_WRITES)
    return "Both may have written the same value, which most devices forgive.";
  if (access.fault == abi::CLSAN_NOTED_UNFENCED)
    return "A barrier that does not fence this memory may lie between them, which most devices forgive.";
  if (access.fault == abi::CLSAN_NOTED_IN_WARP)
    return "The kernel may rely on lockstep, which orders the accesses of one warp on some devices.";
  if (access.space().is_synchronised_by_hand)
    return "The kernel seems to have locks, flags or counters of its own, which may order these accesses.";
  const auto polls = [](const Site* site) { return site && site->is_volatile && !site->is_atomic && site->reads; };
  return polls(&access.site()) || polls(access.other()) ? "The read is volatile, so the race may be meant." : nullptr;
}

report::Finding ordered_race(const FaultRecord& access) {
  const AccessObject object{access};
  report::Finding finding = about_access(report::Kind::data_race, access, object);
  finding.offset = access.offset;
  finding.access_size = access.site().size;
  if (object.memory) finding.buffer_size = object.usable_size;
  if (access.other()) place_other_at(finding, access.other()->position, access);
  finding.other_work_item = access.other_item;

  finding.message = fmt::format("Nothing orders these: {} {}, and {} it{}.", deed(access.site(), access.work_item),
                                object.place(access.offset, access.site()),
                                access.other() ? deed(*access.other(), *access.other_item) : "another work-item used",
                                access.fault == abi::CLSAN_EQUAL_WRITES ? " with what looks like the same value" : "");
  return finding;
}

}  // namespace

report::Finding race_between_sites(const FaultRecord& found) { return ordered_race(in_order(found)); }

report::Finding data_race(const FaultRecord& found) {
  const FaultRecord access = in_order(found);
  report::Finding finding = ordered_race(access);
  for (const std::uint32_t alias : aliases_at(access)) {
    finding.details.push_back(fmt::format("That memory can also be reached through {}.",
                                          shadow::argument_label(*access.launch->signature, alias)));
  }
  if (access.count > 1) finding.details.push_back(fmt::format("Seen {} times in {}.", access.count, launch_of(access)));
  if (access.is_noted) {
    finding.variant = "noted";
    finding.details.emplace_back("That launch ran a lean twin, which records only one race of each work-item.");
  }
  const char* reason = doubt(access);
  if (reason) finding.details.emplace_back(reason);
  if (reason || access.fault >= abi::CLSAN_UNFENCED) finding.severity = report::Severity::warning;
  finding.hint = cure(access);
  add_launch(finding, access);
  return finding;
}

}  // namespace clsan::twins
