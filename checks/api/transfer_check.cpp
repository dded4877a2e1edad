// Refuses a command that leaves its memory, which the driver might compare only with the padded parent, and explains
// why the driver refused one.

#include "checks/api/transfer_bounds.h"
#include "shadow/check.h"

namespace clsan::api {
namespace {

using shadow::Command;
using shadow::CommandType;
using shadow::Effect;
using shadow::MemoryType;
using shadow::Region;
using shadow::report_here;
using Shape = Region::Shape;

bool is_in(const Region& region, MemoryType type) { return region.memory && region.memory->memory_type == type; }

bool is_in_buffer(const Region& region) {
  return is_in(region, MemoryType::buffer) || is_in(region, MemoryType::sub_buffer);
}

Transfer side_of(const Command& command, const Effect& effect) {
  const char* verb = effect.access == Effect::Access::read ? "reads" : "writes";
  return {command.call, command.type == CommandType::map ? "maps" : verb, *effect.region.memory};
}

std::optional<report::Finding> bounds_of(const Command& command, const Effect& effect) {
  const Region& region = effect.region;
  if (region.shape == Shape::rectangle && is_in_buffer(region))
    return rectangle_bounds(side_of(command, effect), region.box);
  if (region.shape == Shape::linear && (is_in_buffer(region) || (is_in(region, MemoryType::svm) && region.size() > 0)))
    return linear_bounds(side_of(command, effect), region.offset(), region.size());
  return std::nullopt;
}

/// Reports the first of two rectangles that is malformed. The host's comes after the buffer's.
void explain_rectangles(const Command& command, const Effect& from, const Effect& to) {
  const auto report_shape = [&](const Effect& subject, std::string_view name, const Effect& shaped) {
    return is_in_buffer(subject.region) &&
           report_here(rectangle_shape(side_of(command, subject), name, shaped.region.box));
  };
  if (from.region.memory && to.region.memory) {
    if (!report_shape(from, "source's", from)) report_shape(to, "destination's", to);
    return;
  }
  const Effect& buffer = from.region.memory ? from : to;
  if (!report_shape(buffer, "buffer's", buffer)) report_shape(buffer, "host's", &buffer == &from ? to : from);
}

void explain_invalid_value(const Command& command) {
  const auto is_rectangle = [](const Effect& effect) { return effect.region.shape == Shape::rectangle; };
  if (std::ranges::count_if(command.effects, is_rectangle) == 2) {
    explain_rectangles(command, command.effects[0], command.effects[1]);
  }
  for (const Effect& effect : command.effects) {
    const Region& region = effect.region;
    if (region.shape == Shape::pixels && is_in(region, MemoryType::image)) {
      report_here(image_bounds(side_of(command, effect), region.box.origin, region.box.region));
    } else if (command.type == CommandType::fill && region.shape == Shape::linear && is_in_buffer(region)) {
      report_here(fill_shape(side_of(command, effect), command.pattern_size, region.offset(), region.size()));
    }
  }
}

class TransferCheck final : public shadow::Check {
 public:
  cl_int before(Command& command) override {
    const auto report_bounds = [&](const Effect& effect) { return report_here(bounds_of(command, effect)); };
    return std::ranges::any_of(command.effects, report_bounds) ? CL_INVALID_VALUE : CL_SUCCESS;
  }

  void after(const Command& command, cl_int status) override {
    if (status == CL_INVALID_VALUE && !command.was_refused) explain_invalid_value(command);
    if (status == CL_MEM_COPY_OVERLAP && command.target() && is_in_buffer(*command.target())) {
      report_here(copy_overlap({command.call, "writes", *command.target()->memory}));
    }
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_transfer_check() { return std::make_unique<TransferCheck>(); }

}  // namespace clsan::api
