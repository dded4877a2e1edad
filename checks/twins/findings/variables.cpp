#include "checks/twins/findings/variables.h"

#include "checks/bounds/index_values.h"
#include "checks/bounds/witness.h"

namespace clsan::twins {
namespace {

/// The access of the facts that the item certainly makes at this site and offset. It tells the iteration of a loop
/// and the call of a helper, which the site does not.
const compiler::Access* matching_access(const FaultRecord& record, const AccessObject& object,
                                        const bounds::Inputs& inputs, const bounds::Item& item) {
  const compiler::Site& site = record.site();
  if (!object.argument || object.is_declared || !record.has_offset || site.is_image) return nullptr;
  const compiler::ParameterFacts* facts = record.launch->signature->parameters.at(*object.argument).facts;
  if (!facts || inputs.arguments[*object.argument].offset != 0) return nullptr;
  for (const compiler::Access& access : facts->accesses) {
    const bool is_here = access.position.text_hash == site.position.text_hash &&
                         access.position.offset == site.position.offset &&
                         access.position.length == site.position.length && access.writes == site.writes;
    const auto witness = is_here && access.offset ? bounds::witness_at(access, inputs, item) : std::nullopt;
    if (witness && witness->offset == record.offset) return &access;
  }
  return nullptr;
}

}  // namespace

void add_variables(report::Finding& finding, const FaultRecord& access, const AccessObject& object) {
  const shadow::Launch& launch = *access.launch;
  if (!bounds::is_regular(launch.geometry) || launch.geometry.work_items() >> abi::CLSAN_ITEM_BITS != 0) return;
  const bounds::Inputs inputs{launch.arguments->list, launch.geometry};
  bounds::Item item = access.work_item;
  for (size_t axis = 0; axis < item.size(); ++axis) item.at(axis) -= launch.geometry.offset.at(axis);

  if (const compiler::Access* known = matching_access(access, object, inputs, item)) {
    return bounds::add_index_values(finding, known->variables, inputs, item);
  }
  std::vector<compiler::IndexVariable> invariants;
  for (const std::uint32_t index : access.site().invariants) invariants.push_back(launch.twin->invariants.at(index));
  bounds::add_index_values(finding, invariants, inputs, item);
}

}  // namespace clsan::twins
