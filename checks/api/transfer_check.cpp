// Refuses a command that leaves its memory, which the driver might compare only with the padded parent, explains
// why the driver refused one, and warns of one that it should have refused.

#include "checks/api/transfer_check.h"

#include <fmt/format.h>

#include "checks/api/transfer_bounds.h"
#include "checks/api/use_after_release.h"
#include "driver/status.h"
#include "shadow/check.h"
#include "shadow/objects.h"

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

/// The first of two rectangles that is malformed. The host's comes after the buffer's.
std::optional<report::Finding> malformed_rectangle(const Command& command, bool was_accepted) {
  const auto shape_of = [&](const Effect& subject, std::string_view name, const Effect& shaped) {
    shadow::Rectangle box = shaped.region.box;
    // Versions of the specification differ on a slice pitch unless the slices overlap.
    if (was_accepted && (box.region[2] == 1 || box.slice_pitch >= box.with_pitches().row_pitch * box.region[1]))
      box.slice_pitch = 0;
    return is_in_buffer(subject.region) ? rectangle_shape(side_of(command, subject), name, box) : std::nullopt;
  };
  const Effect& from = command.effects[0];
  const Effect& to = command.effects[1];
  if (from.region.memory && to.region.memory) {
    auto finding = shape_of(from, "source's", from);
    return finding ? finding : shape_of(to, "destination's", to);
  }
  const Effect& buffer = from.region.memory ? from : to;
  auto finding = shape_of(buffer, "buffer's", buffer);
  return finding ? finding : shape_of(buffer, "host's", &buffer == &from ? to : from);
}

/// What calls for CL_INVALID_VALUE, other than leaving a buffer.
std::optional<report::Finding> invalid_value(const Command& command, bool was_accepted) {
  const auto is_rectangle = [](const Effect& effect) { return effect.region.shape == Shape::rectangle; };
  if (std::ranges::count_if(command.effects, is_rectangle) == 2) return malformed_rectangle(command, was_accepted);
  for (const Effect& effect : command.effects) {
    const Region& region = effect.region;
    if (region.shape == Shape::pixels && is_in(region, MemoryType::image)) {
      auto finding = image_bounds(side_of(command, effect), region.box.origin, region.box.region);
      // With mip levels, an origin also holds the level.
      if (finding && !(was_accepted && region.memory->has_mip_levels())) return finding;
    } else if (region.shape == Shape::linear && is_in_buffer(region)) {
      if (command.type == CommandType::fill)
        return fill_shape(side_of(command, effect), command.pattern_size, region.offset(), region.size());
      if (region.size() == 0) return empty_transfer(side_of(command, effect));
    }
  }
  return std::nullopt;
}

bool copies_onto_itself(const Command& command) {
  const Region* from = command.source();
  const Region* to = command.target();
  return from && to && from->shape == Shape::linear && is_in_buffer(*from) && is_in_buffer(*to) &&
         &from->memory->whole() == &to->memory->whole() && from->span().meets(to->span());
}

void report_answered(const Command& command, cl_int status, report::Finding finding) {
  const bool is_empty = finding.access_size == 0U;
  if (status == CL_SUCCESS) finding.severity = report::Severity::warning;
  finding.details.push_back(status == CL_SUCCESS ? "This driver accepted the call, which others refuse."
                                                 : fmt::format("The driver returned {}.", status_name(status)));
  if (is_empty && command.type != CommandType::map)
    finding.details.emplace_back("OpenCL has allowed a size of 0 since version 2.1, but not all later drivers do.");
  report_here(std::move(finding));
}

class TransferCheck final : public shadow::Check {
 public:
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  cl_int before(Command& command) override { return refuse_out_of_bounds(command); }

  void after(const Command& command, cl_int status) override {
    if (command.effects.empty() || command.was_refused) return;
    const bool was_accepted = status == CL_SUCCESS;
    if (was_accepted || status == CL_INVALID_VALUE) {
      if (auto finding = invalid_value(command, was_accepted))
        return report_answered(command, status, std::move(*finding));
    }
    const bool overlaps = was_accepted ? copies_onto_itself(command) : status == CL_MEM_COPY_OVERLAP;
    if (overlaps && command.target() && is_in_buffer(*command.target()))
      report_answered(command, status, copy_overlap({command.call, "writes", *command.target()->memory}));
  }
};

}  // namespace

cl_int refuse_if_freed(const void* pointer) {
  const auto memory = shadow::look_up_svm(pointer);
  if (!memory || memory->alive() || memory->reserved_block.expired()) return CL_SUCCESS;
  report::attempt([&] { report::submit(use_after_release(shadow::Call::name(), *memory, report::Stack::capture())); });
  return CL_INVALID_VALUE;
}

cl_int refuse_out_of_bounds(const Command& command) {
  const auto report_bounds = [&](const Effect& effect) {
    const Region& region = effect.region;
    if (region.host) return !region.box.is_empty() && refuse_if_freed(region.host) != CL_SUCCESS;
    return report_here(bounds_of(command, effect));
  };
  return std::ranges::any_of(command.effects, report_bounds) ? CL_INVALID_VALUE : CL_SUCCESS;
}

std::unique_ptr<shadow::Check> make_transfer_check() { return std::make_unique<TransferCheck>(); }

}  // namespace clsan::api
