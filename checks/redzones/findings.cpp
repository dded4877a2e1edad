#include "checks/redzones/findings.h"

#include <fmt/format.h>

#include "checks/redzones/map_overflow.h"
#include "shadow/describe.h"
#include "shadow/overrun_hints.h"

namespace clsan::checks {
namespace {

using Signed = std::int64_t;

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
  Overrun overrun{
      .first = hit.first - origin,
      .last = hit.last - origin,
      .size = static_cast<Signed>(memory.size),
      .may_go_on = before ? hit.first < 16 - width : hit.last >= static_cast<Signed>(memory.whole_size) + width - 16};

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
  if (overrun.may_go_on) {
    finding.details.emplace_back("The writes reach the edge of the red zone, so other memory may be damaged too.");
  }
  for (size_t other = 1; other < damage.arguments.size(); ++other) {
    finding.details.push_back(fmt::format("It may instead have been through {}, which leads to the same buffer.",
                                          argument_label(signature, damage.arguments[other])));
  }
  add_rivals(damage, finding);
  for (std::string& line : describe(damage.run)) finding.details.push_back(std::move(line));
  finding.hint = overrun_hint(overrun, launch.geometry);
  finding.stacks = {creation_of(memory), {"kernel enqueued at", launch.enqueued_at}};
  return finding;
}

}  // namespace

std::vector<report::Finding> red_zone_damage(const launch::Damage& damage) {
  if (!damage.run.last) {
    return map_overflow(*damage.memory, {.size = damage.memory->size, .found_at = damage.host_stack}, damage.hits);
  }
  std::vector<report::Finding> findings;
  // A twin that performs its bad accesses has reported them itself.
  if (damage.run.last->performs_bad_accesses) return findings;
  if (damage.hits.before.changed > 0) findings.push_back(kernel_wrote(damage, damage.hits.before, true));
  if (damage.hits.after.changed > 0) findings.push_back(kernel_wrote(damage, damage.hits.after, false));
  return findings;
}

}  // namespace clsan::checks
