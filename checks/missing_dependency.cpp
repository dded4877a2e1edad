#include "checks/missing_dependency.h"

#include <fmt/format.h>

#include "checks/wording.h"

namespace clsan::checks {
namespace {

using report::Kind;

bool is_image(const shadow::Memory& memory) { return memory.form == shadow::Memory::Form::image; }

std::string name_of(const Use& use) {
  return use.is_launch() ? "kernel " + use.command->signature->name : std::string{use.command->call};
}

std::string verb_of(const Use& use, const Touch& touch) {
  if (use.command->call.find("Map") != std::string_view::npos) {
    return touch.writes ? "maps for writing" : "maps for reading";
  }
  if (touch.is_certain) return touch.writes ? "writes" : "reads";
  if (touch.writes) return "may write";
  return use.command->signature->source ? "may read" : "may use";
}

std::string place_of(const shadow::Memory& whole, const Use& use, const Touch& touch) {
  if (use.is_launch()) {
    const std::string label = argument_label(*use.command->signature, use.argument);
    if (!touch.hull) return label + (is_image(whole) ? "" : " at offsets that clsan cannot work out");
    return fmt::format("{} within {}", label, byte_range(touch.hull->begin, touch.hull->end - 1));
  }
  const auto& [origin, region, row_pitch, slice_pitch] = use.rectangle;
  if (is_image(whole)) return fmt::format("{} pixels at ({})", extent(region, 3), fmt::join(origin, ", "));
  const std::string bytes = byte_range(use.extent.begin, use.extent.end - 1);
  return is_solid(use) ? bytes : fmt::format("a region of {} within {}", extent(region, 3), bytes);
}

std::string line_for(std::string_view title, const shadow::Memory& whole, const Use& use, const Touch& touch) {
  const Enqueued& command = *use.command;
  const std::string launch =
      use.is_launch() ? fmt::format(" (launch {}, {})", command.launch, sizes_of(command.geometry)) : "";
  return fmt::format("{}, in {}queue {}: {}{} {} {}.", title, command.queue.out_of_order ? "out-of-order " : "",
                     command.queue.number, name_of(use), launch, verb_of(use, touch), place_of(whole, use, touch));
}

std::string hint_for(const Use& earlier, const Use& later) {
  const std::uint32_t queue = earlier.command->queue.number;
  const std::string other_way = queue == later.command->queue.number
                                    ? "enqueue a barrier between them"
                                    : fmt::format("call clFinish on queue {} between them (clFlush is no wait)", queue);
  return fmt::format("put the event of the earlier command in the wait list of the later one, or {}.", other_way);
}

/// A finding that names the kernel's argument and quotes its access, if the use is a launch.
report::Finding about(const Use& use, const Touch& touch) {
  if (!use.is_launch()) return {.kind = Kind::missing_dependency};
  report::Finding finding = about_argument(Kind::missing_dependency, *use.command->signature, use.argument);
  finding.launch = use.command->launch;
  if (touch.access) place_at(finding, touch.access->position);
  return finding;
}

}  // namespace

report::Finding missing_dependency(const shadow::Memory& whole, const Use& earlier, const Use& later,
                                   const Clash& clash) {
  const bool names_later = later.is_launch() || !earlier.is_launch();
  const Use& named = names_later ? later : earlier;
  report::Finding finding = about(named, names_later ? *clash.second : *clash.first);
  finding.severity = clash.is_proven ? report::Severity::error : report::Severity::warning;
  finding.buffer_size = whole.size;
  finding.message =
      fmt::format("Nothing orders {} after {}, and {} the same {} of {}.", name_of(later), name_of(earlier),
                  clash.is_proven ? "they use" : "they seem to use", is_image(whole) ? "pixels" : "bytes",
                  is_image(whole) ? "an image of " + extent(whole.pixels, 3)
                                  : fmt::format("the {} of {}", noun_for(whole), counted(whole.size, "byte")));
  finding.details = {line_for("Earlier", whole, earlier, *clash.first), line_for("Later", whole, later, *clash.second)};
  if (clash.common && !is_image(whole)) {
    finding.offset = clash.common->begin - named.base;
    finding.details.push_back(
        fmt::format("Both touch {}, for example.", byte_range(clash.common->begin, clash.common->end - 1)));
  }
  if (!clash.is_proven) {
    finding.details.emplace_back("No common byte is proven, but nothing suggests that each has a part of its own.");
  }
  finding.hint = hint_for(earlier, later);

  const auto queue_of = [](const Use& use) {
    return report::LabelledStack{fmt::format("queue {} created at", use.command->queue.number),
                                 use.command->queue.created_at};
  };
  finding.stacks = {{"earlier command enqueued at", earlier.command->at}, creation_of(whole), queue_of(earlier)};
  if (later.command->queue.number != earlier.command->queue.number) finding.stacks.push_back(queue_of(later));
  finding.variant = name_of(earlier);
  return finding;
}

}  // namespace clsan::checks
