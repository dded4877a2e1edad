#include "checks/red_zone.h"

#include <fmt/format.h>

#include "checks/map_overflow.h"
#include "checks/wording.h"

namespace clsan::checks {
namespace {

using Signed = std::int64_t;

Signed floor_div(Signed value, Signed divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

/// A hit in the terms of the kernel's own pointer.
struct Overrun {
  Signed first;
  Signed last;
  Signed size;
  Signed element = 0;  ///< Its size; 0 when unknown.
  std::string type;
  bool reaches_zone_edge;
};

std::string hint_past_end(const Overrun& overrun, const launch::Geometry& geometry) {
  const auto items = static_cast<Signed>(geometry.work_items());
  if (overrun.element == 0) {
    return fmt::format("the global size is {} and the buffer has {}. Compare the largest index with its size.", items,
                       counted(overrun.size, "byte"));
  }
  const Signed room = overrun.size / overrun.element;
  const Signed needed = overrun.last / overrun.element + 1;
  const std::string has_room = fmt::format("room for {}", counted(room, overrun.type));
  const auto stops_at = [&](Signed count) { return needed == count || (overrun.reaches_zone_edge && needed < count); };
  if (overrun.element > 1 && (needed == overrun.size || (items == overrun.size && stops_at(items)))) {
    return fmt::format(
        "the size, {0}, looks like a count of elements: that many bytes are {1}. Allocate {0} x {2} = {3} bytes.",
        overrun.size, has_room, overrun.element, overrun.size * overrun.element);
  }
  if (items > room && stops_at(items)) {
    return fmt::format("the global size is {}, and there is {}. Make the last {} return early, or allocate {} bytes.",
                       items, has_room, counted(items - room, "work-item"), items * overrun.element);
  }
  if (needed == room + 1) {
    return fmt::format(
        "there is {}, and element {} is one past the end. Look for <= in place of <, or an index plus one.", has_room,
        room);
  }
  return fmt::format("the global size is {}, and there is {}, but the kernel wrote element {}. That takes {} bytes.",
                     items, has_room, needed - 1, needed * overrun.element);
}

std::string hint_before_start(const Overrun& overrun) {
  const std::string where = overrun.element == 0 ? fmt::format("byte {}", overrun.first)
                                                 : fmt::format("element {}", floor_div(overrun.first, overrun.element));
  return fmt::format("an index is negative, down to {}. Check what the first work-items subtract from theirs.", where);
}

/// Names the other launches that could have done it, and takes back what that leaves unproven.
void add_rivals(const launch::Damage& damage, report::Finding& finding) {
  for (const auto& rival : damage.rivals) {
    finding.details.push_back(
        fmt::format("It may instead have been kernel {} in launch {}, which writes the same "
                    "memory with nothing to order the two.",
                    rival->signature->name, rival->number));
    finding.launch.reset();
    if (rival->signature->name == finding.kernel) continue;
    finding.kernel.reset();
    finding.arg_index.reset();
    finding.arg_name.reset();
  }
}

report::Finding kernel_wrote(const launch::Damage& damage, const shadow::Hit& hit, bool before) {
  const launch::Launch& launch = *damage.run.last;
  const shadow::Signature& signature = *launch.signature;
  const shadow::Memory& memory = *damage.memory;
  const auto origin = static_cast<Signed>(memory.origin);
  const auto width = static_cast<Signed>(damage.zone_width);
  Overrun overrun{.first = hit.first - origin,
                  .last = hit.last - origin,
                  .size = static_cast<Signed>(memory.size),
                  .reaches_zone_edge = before ? hit.first < 16 - width
                                              : hit.last >= static_cast<Signed>(memory.whole_size) + width - 16};

  report::Finding finding{.kind = report::Kind::oob_write, .kernel = signature.name};
  std::string target = "memory that it reaches through a stored pointer";
  if (!damage.arguments.empty()) {
    const std::uint32_t index = damage.arguments.front();
    finding = about_argument(report::Kind::oob_write, signature, index);
    target = argument_label(signature, index);
    const auto pointer_offset = static_cast<Signed>(launch.arguments->list[index].offset);
    if (pointer_offset != 0) target += fmt::format(", a pointer to byte {} of an SVM allocation", pointer_offset);
    overrun.element = static_cast<Signed>(signature.parameters[index].size);
    overrun.type = signature.parameters[index].type;
  }

  const Signed grain = std::max<Signed>(overrun.element, 1);
  finding.offset = floor_div(before ? overrun.last : overrun.first, grain) * grain;
  finding.buffer_size = memory.size;
  if (overrun.element > 0) finding.access_size = overrun.element;
  if (damage.run.is_one_launch()) finding.launch = launch.number;
  finding.variant = before ? "before" : "after";
  finding.message = fmt::format("Kernel {} wrote {} of {}, which has {}, in {}.", signature.name,
                                byte_range(overrun.first, overrun.last), target, counted(memory.size, "byte"),
                                launches_of(damage.run));
  finding.details.push_back(fmt::format("{} changed {} the buffer: {}", counted(hit.changed, "byte"),
                                        before ? "before" : "after", bytes_of(hit)));
  if (overrun.reaches_zone_edge) {
    finding.details.emplace_back("The writes reach the edge of the red zone, so other memory may be damaged too.");
  }
  for (size_t other = 1; other < damage.arguments.size(); ++other) {
    finding.details.push_back(fmt::format("It may instead have been through {}, which leads to the same buffer.",
                                          argument_label(signature, damage.arguments[other])));
  }
  add_rivals(damage, finding);
  for (std::string& line : describe(damage.run)) finding.details.push_back(std::move(line));
  finding.hint = before ? hint_before_start(overrun) : hint_past_end(overrun, launch.geometry);
  finding.stacks = {creation_of(memory), {"kernel enqueued at", launch.enqueued_at}};
  return finding;
}

}  // namespace

std::vector<report::Finding> red_zone_damage(const launch::Damage& damage) {
  if (!damage.run.last) {
    return map_overflow(*damage.memory, {.size = damage.memory->size, .found_at = damage.host_stack}, damage.hits);
  }
  std::vector<report::Finding> findings;
  if (damage.hits.before.changed > 0) findings.push_back(kernel_wrote(damage, damage.hits.before, true));
  if (damage.hits.after.changed > 0) findings.push_back(kernel_wrote(damage, damage.hits.after, false));
  return findings;
}

}  // namespace clsan::checks
