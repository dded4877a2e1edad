#include "checks/twins/findings/object.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::twins {

AccessObject::AccessObject(const FaultRecord& access) {
  const shadow::Launch& launch = *access.launch;
  const std::uint32_t root = abi::clsan_object_of(access.object);
  const std::uint32_t member = abi::clsan_detail_of(access.object);
  const auto declared = [&](std::uint32_t index) {
    const compiler::Declared& found = launch.twin->declared.at(index);
    return fmt::format("the {} {}", found.description(), found.name);
  };
  is_null = root == abi::CLSAN_NULL_OBJECT;
  is_declared = member != 0;
  if (root < abi::CLSAN_FIRST_DECLARED) {
    const shadow::Argument& given = launch.arguments->list.at(root);
    argument = root;
    memory = given.memory();
    range = given.range;
    if (memory) usable_size = given.usable().size();
    label = shadow::argument_label(*launch.signature, root);
    is_null = given.kind == shadow::Argument::Kind::null;
  } else if (const auto allocation = access.allocation()) {
    memory = allocation->memory.get();
    range = allocation->range;
    usable_size = allocation->usable_size();
    label = fmt::format("the {} behind a stored pointer", shadow::noun_for(*memory));
    is_freed = allocation->is_freed;
  } else if (is_null && member != 0) {
    label = "the memory behind a stored pointer";
    is_null = false;
  } else if (!is_null) {
    label = declared(root - abi::CLSAN_FIRST_DECLARED);
    is_declared = true;
    using compiler::Declared;
    const Declared& found = launch.twin->declared.at(root - abi::CLSAN_FIRST_DECLARED);
    is_local_variable =
        member == 0 && found.kind == Declared::Kind::variable && found.space == Declared::Space::local_memory;
  }
  if (member != 0) label = fmt::format("{} in {}", declared(member - 1), label);
}

std::string AccessObject::place(std::int64_t offset, const compiler::Site& site) const {
  if (offset == 0 && is_local_variable) return label;
  return fmt::format("element {} of {}, at byte {}", offset / std::max<std::int64_t>(site.element_size, 1), label,
                     offset);
}

report::Finding about_access(report::Kind kind, const FaultRecord& access, const AccessObject& object) {
  const shadow::Launch& launch = *access.launch;
  report::Finding finding = object.argument ? shadow::about_argument(kind, *launch.signature, *object.argument)
                                            : report::Finding{.kind = kind, .kernel = launch.signature->name};
  shadow::place_at(finding, access.site().position, *launch.signature);
  finding.work_item = access.work_item;
  finding.count = access.count;
  finding.variant = object.label;
  finding.scope_id = launch.scope;
  if (launch.number == launch.last_number) finding.launch = launch.number;
  finding.launch_range = {launch.number, launch.last_number};
  if (object.memory) finding.stacks.push_back(shadow::creation_of(*object.memory));
  if (object.range) shadow::explain_range(finding, *object.memory, *object.range);
  if (object.is_freed) finding.stacks.push_back({"released at", object.memory->released_at});
  finding.stacks.push_back(report::enqueue_of("kernel", launch.enqueued_at));
  return finding;
}

void add_launch(report::Finding& finding, const FaultRecord& access) {
  for (std::string& line : shadow::describe({access.launch, access.launch})) finding.details.push_back(std::move(line));
}

std::string launch_of(const FaultRecord& access) {
  const shadow::LaunchRange run{access.launch, access.launch};
  return run.is_one_launch() ? shadow::launches_of(run) : "launches that were all alike";
}

void place_other_at(report::Finding& finding, const compiler::Position& position, const FaultRecord& access) {
  if (position.line == 0) return;
  report::Finding placed;
  shadow::place_at(placed, position, *access.launch->signature);
  finding.other = report::excerpt_of(placed);
  finding.ignored_kinds.insert(finding.ignored_kinds.end(), placed.ignored_kinds.begin(), placed.ignored_kinds.end());
  finding.variant += fmt::format(" {}:{}", position.line, position.column);
}

}  // namespace clsan::twins
