#include "checks/redzones/findings.h"

#include <fmt/format.h>

#include "checks/redzones/map_overflow.h"
#include "report/filter.h"
#include "report/reporter.h"
#include "shadow/describe.h"
#include "shadow/overrun_hints.h"

namespace clsan::redzones {
namespace {

using Signed = std::int64_t;

/// Names the other launches that could have done it, and takes back what that leaves unproven.
void add_concurrent_writers(const Corruption& corruption, report::Finding& finding) {
  for (const auto& other : corruption.concurrent) {
    finding.details.push_back(
        fmt::format("It may instead have been kernel {} in launch {}, which writes the same "
                    "memory with nothing to order the two.",
                    other->signature->name, other->number));
    finding.launch.reset();
    if (other->signature->name == finding.kernel) continue;
    finding.kernel.reset();
    finding.arg_index.reset();
    finding.arg_name.reset();
  }
}

report::Finding kernel_wrote(const Corruption& corruption, const shadow::ChangedBytes& changed, bool before) {
  const shadow::Launch& launch = *corruption.run.last;
  const shadow::Signature& signature = *launch.signature;
  const shadow::Memory& memory = *corruption.memory;
  const auto origin = static_cast<Signed>(memory.origin);
  const auto width = static_cast<Signed>(corruption.zone_width);
  shadow::Overrun overrun{.first = changed.first - origin,
                          .last = changed.last - origin,
                          .size = static_cast<Signed>(memory.size),
                          .may_go_on = before ? changed.first < 16 - width
                                              : changed.last >= static_cast<Signed>(memory.whole_size) + width - 16};

  report::Finding finding{.kind = report::Kind::oob_write, .kernel = signature.name};
  std::string target = "memory that it reaches through a stored pointer";
  if (!corruption.arguments.empty()) {
    const std::uint32_t index = corruption.arguments.front();
    finding = shadow::about_argument(report::Kind::oob_write, signature, index);
    target = shadow::argument_label(signature, index);
    const auto pointer_offset = static_cast<Signed>(launch.arguments->list[index].offset);
    if (pointer_offset != 0) target += fmt::format(", a pointer to byte {} of an SVM allocation", pointer_offset);
    overrun.element = static_cast<Signed>(signature.parameters[index].size);
    overrun.type = signature.parameters[index].type;
  }

  const Signed grain = std::max<Signed>(overrun.element, 1);
  finding.offset = shadow::floor_div(before ? overrun.last : overrun.first, grain) * grain;
  finding.buffer_size = memory.size;
  if (overrun.element > 0) finding.access_size = overrun.element;
  if (corruption.run.is_one_launch()) finding.launch = launch.number;
  finding.variant = before ? "before" : "after";
  finding.message = fmt::format("Kernel {} wrote {} of {}, which has {}, in {}.", signature.name,
                                shadow::byte_range(overrun.first, overrun.last), target, counted(memory.size, "byte"),
                                shadow::launches_of(corruption.run));
  finding.details.push_back(fmt::format("{} changed {} the buffer: {}", counted(changed.count, "byte"),
                                        before ? "before" : "after", shadow::bytes_of(changed)));
  if (overrun.may_go_on) {
    finding.details.emplace_back("The writes reach the edge of the red zone, so other memory may be damaged too.");
  }
  for (size_t other = 1; other < corruption.arguments.size(); ++other) {
    finding.details.push_back(fmt::format("It may instead have been through {}, which leads to the same buffer.",
                                          shadow::argument_label(signature, corruption.arguments[other])));
  }
  add_concurrent_writers(corruption, finding);
  for (std::string& line : shadow::describe(corruption.run)) finding.details.push_back(std::move(line));
  finding.hint = shadow::overrun_hint(overrun, launch.geometry);
  finding.stacks = {shadow::creation_of(memory), report::enqueue_of("kernel", launch.enqueued_at)};
  return finding;
}

}  // namespace

std::vector<report::Finding> red_zone_corruption(const Corruption& corruption) {
  if (!corruption.run.last) {
    return map_overflow(*corruption.memory, {.size = corruption.memory->size, .found_at = corruption.host_stack},
                        corruption.changes);
  }
  std::vector<report::Finding> findings;
  // A twin that performs its bad accesses has reported them itself.
  if (corruption.run.last->performs_bad_accesses) return findings;
  if (corruption.changes.before.count > 0)
    findings.push_back(kernel_wrote(corruption, corruption.changes.before, true));
  if (corruption.changes.after.count > 0) findings.push_back(kernel_wrote(corruption, corruption.changes.after, false));
  return findings;
}

void report_corruption(const Corruption& corruption) {
  const auto is_excluded = [](const auto& launch) { return launch && report::is_excluded(launch->signature->name); };
  const bool by_excluded = is_excluded(corruption.run.last);
  if (by_excluded && std::ranges::all_of(corruption.concurrent, is_excluded)) return;
  if (by_excluded || std::ranges::any_of(corruption.concurrent, is_excluded)) {
    report::gap(report::Gap::excluded_writer);
    return;
  }
  for (const report::Finding& finding : red_zone_corruption(corruption)) report::submit(finding);
}

}  // namespace clsan::redzones
