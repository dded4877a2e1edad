#include "checks/redzones/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "checks/redzones/map_overflow.h"
#include "checks/redzones/targets.h"
#include "shadow/describe.h"
#include "shadow/indirect_access.h"
#include "shadow/overrun_hints.h"

namespace clsan::redzones {
namespace {

using Signed = std::int64_t;

constexpr size_t kMostNamedInMessage = 4;

constexpr const char* kUnscannedWriter =
    "It may instead have been any kernel with indirect access to USM, through a stored pointer.";

const std::string& kernel_of(const Suspect& suspect) { return suspect.run.last->signature->name; }

std::vector<std::string> kernels_among(const std::vector<Suspect>& suspects) {
  std::vector<std::string> names;
  for (const Suspect& suspect : suspects) {
    if (std::ranges::count(names, kernel_of(suspect)) == 0) names.push_back(kernel_of(suspect));
  }
  return names;
}

/// As in "Kernel fill, scale or shift".
std::string one_of(std::span<const std::string> kernels) {
  if (kernels.size() > kMostNamedInMessage) return fmt::format("One of {} kernels", kernels.size());
  return fmt::format("Kernel {} or {}", fmt::join(kernels.first(kernels.size() - 1), ", "), kernels.back());
}

std::string route_of(const Suspect& suspect) {
  return suspect.argument ? shadow::argument_label(*suspect.run.last->signature, *suspect.argument)
                          : "a stored pointer";
}

/// Names each launch that could have done it, and takes back what that leaves unproven.
void add_suspects(const std::vector<Suspect>& suspects, report::Finding& finding) {
  finding.launch.reset();
  for (const Suspect& suspect : suspects) {
    finding.details.push_back(fmt::format("It may have been kernel {} in {}, through {}{}.", kernel_of(suspect),
                                          shadow::launches_of(suspect.run), route_of(suspect),
                                          suspect.is_concurrent ? ", which may have run at the same time" : ""));
    const bool is_same_kernel = kernel_of(suspect) == kernel_of(suspects.front());
    if (!is_same_kernel) finding.kernel.reset();
    if (is_same_kernel && suspect.argument == suspects.front().argument) continue;
    finding.arg_index.reset();
    finding.arg_name.reset();
  }
}

report::Finding kernel_wrote(const Corruption& corruption, const shadow::ChangedBytes& changed, bool before) {
  const Suspect& first = corruption.suspects.front();
  const shadow::Launch& launch = *first.run.last;
  const shadow::Signature& signature = *launch.signature;
  const shadow::Memory& memory = *first.memory;
  const auto origin = static_cast<Signed>(memory.origin);
  const auto width = static_cast<Signed>(corruption.zone_width);
  shadow::Overrun overrun{.first = changed.first - origin,
                          .last = changed.last - origin,
                          .size = static_cast<Signed>(memory.size),
                          .may_go_on = before ? changed.first < 16 - width
                                              : changed.last >= static_cast<Signed>(memory.whole_size) + width - 16};

  report::Finding finding{.kind = report::Kind::oob_write, .kernel = signature.name};
  std::string target = "memory that it reaches through a stored pointer";
  std::vector<std::uint32_t> aliases;
  if (first.argument) {
    const std::uint32_t index = *first.argument;
    aliases = aliases_of(signature, *launch.arguments, index);
    finding = shadow::about_argument(report::Kind::oob_write, signature, index);
    target = shadow::argument_label(signature, index);
    const auto pointer_offset = static_cast<Signed>(launch.arguments->list[index].offset);
    if (pointer_offset != 0) {
      target += fmt::format(", a pointer to byte {} of {} {}", pointer_offset, shadow::article_for(memory),
                            shadow::noun_for(memory));
    }
    overrun.element = static_cast<Signed>(signature.parameters[index].size);
    overrun.type = signature.parameters[index].type;
  }

  const Signed grain = std::max<Signed>(overrun.element, 1);
  finding.offset = shadow::floor_div(before ? overrun.last : overrun.first, grain) * grain;
  finding.buffer_size = memory.size;
  if (overrun.element > 0) finding.access_size = overrun.element;
  if (first.run.is_one_launch()) finding.launch = launch.number;
  for (const Suspect& suspect : corruption.suspects) shadow::add_launch_range(finding, suspect.run);
  finding.scope_id = launch.scope;
  finding.variant = before ? "before" : "after";
  const std::vector<std::string> kernels = kernels_among(corruption.suspects);
  const std::string bytes = shadow::byte_range(overrun.first, overrun.last);
  const std::string size = counted(memory.size, "byte");
  if (corruption.suspects.size() == 1) {
    finding.message = fmt::format("Kernel {} wrote {} of {}, which has {}, in {}.", signature.name, bytes, target, size,
                                  shadow::launches_of(first.run));
  } else {
    finding.message = fmt::format("{} wrote {} of memory that has {}.",
                                  kernels.size() == 1 ? "Kernel " + signature.name : one_of(kernels), bytes, size);
  }
  finding.details.push_back(fmt::format("{} changed {} the buffer: {}", counted(changed.count, "byte"),
                                        before ? "before" : "after", shadow::bytes_of(changed)));
  if (overrun.may_go_on) {
    finding.details.emplace_back("The writes reach the edge of the red zone, so other memory may be damaged too.");
  }
  for (const std::uint32_t other : aliases) {
    finding.details.push_back(fmt::format("It may instead have been through {}, which leads to the same buffer.",
                                          shadow::argument_label(signature, other)));
  }
  if (shadow::may_have_unscanned_writer(memory)) finding.details.emplace_back(kUnscannedWriter);
  if (corruption.suspects.size() > 1) add_suspects(corruption.suspects, finding);
  finding.stacks = {shadow::creation_of(memory)};
  if (kernels.size() > 1) {
    finding.hint = "if it happens again, another report names the kernel. --halt-on-error checks after every launch.";
    return finding;
  }
  for (std::string& line : shadow::describe(first.run)) finding.details.push_back(std::move(line));
  finding.hint = shadow::overrun_hint(overrun, launch.geometry);
  finding.stacks.push_back(report::enqueue_of("kernel", launch.enqueued_at));
  return finding;
}

}  // namespace

std::vector<report::Finding> red_zone_corruption(const Corruption& corruption) {
  if (corruption.suspects.empty()) {
    const shadow::Memory& memory = *corruption.of_host;
    auto findings = map_overflow(memory, {.size = memory.size, .found_at = corruption.host_stack}, corruption.changes);
    for (report::Finding& finding : findings) {
      if (shadow::may_have_unscanned_writer(memory)) finding.details.emplace_back(kUnscannedWriter);
    }
    return findings;
  }
  std::vector<report::Finding> findings;
  if (corruption.changes.before.count > 0)
    findings.push_back(kernel_wrote(corruption, corruption.changes.before, true));
  if (corruption.changes.after.count > 0) findings.push_back(kernel_wrote(corruption, corruption.changes.after, false));
  return findings;
}

}  // namespace clsan::redzones
