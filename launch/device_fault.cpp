#include "launch/device_fault.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "shadow/describe.h"

namespace clsan::launch {
namespace {

constexpr size_t kMostDescribed = 8;
constexpr std::int64_t kTwoToThe32 = std::int64_t{1} << 32;
constexpr std::int64_t kSmallIndex = 1 << 20;

bool checked_every_access(const shadow::Launch& launch) {
  return launch.twin && !launch.performs_bad_accesses &&
         std::ranges::any_of(launch.twin->kernels, [&](const compiler::TwinKernelInfo& kernel) {
           return kernel.name == launch.signature->name && kernel.knows_all_origins;
         });
}

std::optional<std::string> null_buffer_hint(const shadow::Launch& launch) {
  for (std::uint32_t index = 0; index < launch.arguments->list.size(); ++index) {
    if (launch.arguments->list[index].kind != shadow::Argument::Kind::null) continue;
    return fmt::format("{} is null. If the kernel uses it, that is the fault: check that the buffer was created.",
                       shadow::argument_label(*launch.signature, index));
  }
  return std::nullopt;
}

/// Recognises an index that was a small negative number before it became a 32-bit unsigned one.
std::optional<std::string> wrap_hint(const shadow::Launch& launch, std::uintptr_t address) {
  std::optional<std::string> hint;
  std::int64_t nearest = kSmallIndex;
  for (std::uint32_t index = 0; index < launch.arguments->list.size(); ++index) {
    const shadow::Memory* memory = launch.arguments->list[index].memory();
    const auto element = static_cast<std::int64_t>(launch.signature->parameters[index].size);
    if (!memory || memory->address == 0 || element == 0) continue;
    const std::int64_t at = static_cast<std::int64_t>(address - memory->address) / element;
    if (at >= kTwoToThe32 || kTwoToThe32 - at >= nearest) continue;
    nearest = kTwoToThe32 - at;
    hint = fmt::format("that address is element {} of {}, which is -{} as a uint. An unsigned index went below zero.",
                       at, shadow::argument_label(*launch.signature, index), nearest);
  }
  return hint;
}

std::string hint_for(const Fault& fault, const shadow::Launch& launch) {
  if (checked_every_access(launch)) {
    return "every access was checked, so look for a barrier that only some work-items reach, or for private arrays "
           "too large for the device.";
  }
  const auto wrap = fault.address ? wrap_hint(launch, *fault.address) : std::nullopt;
  const auto null = fault.address.value_or(0) < kTwoToThe32 ? null_buffer_hint(launch) : std::nullopt;
  return wrap.value_or(null.value_or(
      "this is usually an access far outside a buffer. Compare each index with the sizes above, and look for an "
      "unsigned one that goes below zero."));
}

/// Puts the likeliest first, and takes out the safe ones if there are others. Returns the kernels of those.
std::set<std::string> narrow(std::vector<Suspect>& suspects) {
  std::ranges::stable_sort(suspects, {},
                           [](const Suspect& each) { return std::pair{each.is_safe, !each.has_changed}; });
  std::set<std::string> safe;
  for (; suspects.back().is_safe && !suspects.front().is_safe; suspects.pop_back())
    safe.insert(suspects.back().last->signature->name);
  return safe;
}

}  // namespace

report::Finding device_fault(const Fault& fault, std::vector<Suspect> suspects) {
  const std::set<std::string> safe = narrow(suspects);
  const shadow::LaunchRange& first = suspects.front();
  const std::string& name = first.last->signature->name;
  const std::string symptom =
      fault.address ? fmt::format("{} at address {:#x}", fault.symptom, *fault.address) : fault.symptom;
  report::Finding finding{
      .kind = report::Kind::device_fault, .hint = hint_for(fault, *first.last), .scope_id = first.last->scope};
  if (std::ranges::all_of(suspects,
                          [&](const shadow::LaunchRange& run) { return run.last->signature->name == name; })) {
    finding.kernel = name;
    for (const Suspect& suspect : suspects) shadow::add_launch_range(finding, suspect);
  }

  if (suspects.size() == 1) {
    finding.message =
        fmt::format("The device died while kernel {} ran in {}: {}.", name, shadow::launches_of(first), symptom);
    finding.details = shadow::describe(first);
    if (first.is_one_launch()) finding.launch = first.first->number;
    finding.stacks.push_back(report::enqueue_of("kernel", first.last->enqueued_at));
  } else {
    finding.message =
        fmt::format("The device died while any of the launches below could have been running: {}.", symptom);
    for (size_t i = 0; i < suspects.size(); ++i) {
      const Suspect& run = suspects[i];
      finding.details.push_back(fmt::format("Kernel {} in {}{}.", run.last->signature->name, shadow::launches_of(run),
                                            run.has_changed ? ", with new arguments or sizes" : ""));
      if (i >= kMostDescribed) continue;
      for (const std::string& line : shadow::describe(run)) finding.details.push_back("  " + line);
      finding.stacks.push_back(report::enqueue_of(fmt::format("launch {}", run.last->number), run.last->enqueued_at));
    }
    finding.details.emplace_back("A run with --halt-on-error names the one launch.");
  }
  if (!safe.empty()) {
    finding.details.push_back(fmt::format(
        "Launches of {} were unfinished too, but their accesses were checked or proven.", fmt::join(safe, ", ")));
  }
  finding.stacks.push_back({"noticed at", fault.noticed_at});
  return finding;
}

}  // namespace clsan::launch
