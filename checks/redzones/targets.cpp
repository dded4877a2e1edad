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

std::shared_ptr<shadow::Memory> Target::share_memory() const {
  auto given = std::static_pointer_cast<shadow::Memory>(argument->object);
  return given.get() == memory ? given : given->part_of;
}

std::vector<Target> targets_of(const shadow::Signature& signature, const shadow::Arguments& arguments,
                               const std::vector<shadow::Argument>& reachable) {
  std::vector<Target> targets;
  targets.reserve(arguments.list.size());
  const auto add = [&](const shadow::Argument& argument, std::optional<std::uint32_t> index) {
    const shadow::Memory* memory = argument.memory();
    // A buffer over SVM has the red zones of the SVM allocation.
    if (!memory->allocation) memory = memory->part_of.get();
    const auto is_same = [&](const Target& target) { return target.memory->allocation == memory->allocation; };
    if (std::ranges::none_of(targets, is_same)) targets.push_back({&argument, memory, index});
  };
  const auto& parameters = signature.parameters;
  for (const bool is_const : {false, true}) {
    for (std::uint32_t index = 0; index < parameters.size(); ++index) {
      const shadow::Argument& argument = arguments.list[index];
      if (parameters[index].is_const != is_const || !parameters[index].may_write) continue;
      if (has_red_zones(argument.memory()) && !may_be_on_two_devices(*argument.memory(), is_const))
        add(argument, index);
    }
  }
  for (const shadow::Argument& argument : arguments.indirect) {
    if (has_red_zones(argument.memory())) add(argument, std::nullopt);
  }
  for (const shadow::Argument& argument : reachable) add(argument, std::nullopt);
  return targets;
}

std::vector<std::uint32_t> aliases_of(const shadow::Signature& signature, const shadow::Arguments& arguments,
                                      std::uint32_t index) {
  std::vector<std::uint32_t> aliases;
  const shadow::Memory* memory = arguments.list[index].memory();
  for (std::uint32_t other = 0; memory && other < signature.parameters.size(); ++other) {
    const shadow::Parameter& parameter = signature.parameters[other];
    const shadow::Memory* also = arguments.list[other].memory();
    if (other != index && also && &also->whole() == &memory->whole() && parameter.may_write && !parameter.is_const)
      aliases.push_back(other);
  }
  return aliases;
}

}  // namespace clsan::redzones
