#include "checks/redzones/targets.h"

#include <algorithm>

#include "report/reporter.h"

namespace clsan::redzones {
namespace {

bool has_red_zones(const shadow::Memory* memory) { return memory && memory->whole().allocation && !memory->is_image(); }

// A scan uses the whole buffer, and would pull it away from another device that works on it at the same time.
bool may_be_on_two_devices(const shadow::Memory& memory, bool is_const) {
  if (memory.context->devices.size() == 1 || memory.context->on_host) return false;
  if (!is_const && !(memory.flags & CL_MEM_READ_ONLY) && !memory.whole().allocation->has_sub_buffers) return false;
  report::gap(report::Gap::several_devices);
  return true;
}

}  // namespace

std::vector<Target> targets_of(const shadow::Signature& signature, const shadow::Arguments& arguments) {
  std::vector<Target> targets;
  const auto target_for = [&](const shadow::Argument& argument) -> Target& {
    auto memory = std::static_pointer_cast<shadow::Memory>(argument.object);
    // A buffer over SVM has the red zones of the SVM allocation.
    if (!memory->allocation) memory = memory->part_of;
    const auto same =
        std::ranges::find(targets, memory->allocation, [](const Target& target) { return target.memory->allocation; });
    if (same != targets.end()) return *same;
    return targets.emplace_back(Target{std::move(memory)});
  };
  const auto& parameters = signature.parameters;
  for (const bool is_const : {false, true}) {
    for (std::uint32_t index = 0; index < parameters.size(); ++index) {
      const shadow::Argument& argument = arguments.list[index];
      if (parameters[index].is_const != is_const || !parameters[index].may_write) continue;
      if (!has_red_zones(argument.memory()) || may_be_on_two_devices(*argument.memory(), is_const)) continue;
      Target& target = target_for(argument);
      if (!is_const || target.arguments.empty()) target.arguments.push_back(index);
    }
  }
  for (const shadow::Argument& argument : arguments.indirect) {
    if (has_red_zones(argument.memory())) target_for(argument);
  }
  return targets;
}

}  // namespace clsan::redzones
