// Reports what the host wrote around a mapped region, and keeps the mirrors of partial maps in step with commands.

#include "checks/bounds/witness.h"
#include "checks/redzones/map_overflow.h"
#include "shadow/check.h"
#include "shadow/mirror.h"

namespace clsan::redzones {
namespace {

using shadow::Mapping;
using shadow::Memory;
using shadow::Mirror;

void report_on_zones(const Memory& memory, const Mapping& mapping) {
  if (mapping.kind == Mapping::Kind::direct) return;
  if (mapping.ready &&
      query<cl_int>(driver().clGetEventInfo, mapping.ready.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE) {
    return;
  }
  const shadow::ZoneChanges changes = mapping.zones.repair(mapping.pointer - mapping.zones.width);
  if (changes.before.count == 0 && changes.after.count == 0) return;
  const HostRegion region{mapping.offset, mapping.size, mapping.mapped_at, report::Stack::capture()};
  for (const report::Finding& finding : map_overflow(memory, region, changes)) report::submit(finding);
}

/// Around the bytes of its memory that an access of the launch touches. Nothing if no work-item makes it.
std::optional<shadow::Span> span_of(const compiler::Access& access, const shadow::Argument& argument,
                                    const bounds::Inputs& inputs) {
  constexpr std::int64_t kFar = std::int64_t{1} << 60;  // Beyond any memory, and safe to add to.
  const auto reach = access.lanes == 0 ? std::nullopt : bounds::reach_of(access, inputs);
  if (!reach)
    return bounds::any_witness(access, inputs) ? std::optional{shadow::span_of(*argument.memory())} : std::nullopt;
  const auto base = static_cast<std::int64_t>(argument.memory()->origin + argument.offset);
  return shadow::Span{base + std::clamp(reach->lowest.offset, -kFar, kFar),
                      base + std::clamp(reach->highest.offset, -kFar, kFar) + static_cast<std::int64_t>(access.size)};
}

/// A kernel whose accesses are all known leaves the mirrors of other regions alone, which spares their upkeep.
void share_mirrors(const shadow::LaunchDetails& launch) {
  const shadow::Signature& signature = *launch.kernel.signature;
  const auto& arguments = launch.kernel.arguments->list;
  const bool knows_accesses =
      signature.lists_all_accesses && !launch.is_excluded && bounds::is_regular(launch.geometry);
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Memory* memory = arguments[index].memory();
    if (!memory) continue;
    if (!knows_accesses || memory->is_image()) {
      Mirror::before_use(*memory, shadow::span_of(*memory));
      continue;
    }
    for (const compiler::Access& access : signature.parameters[index].facts->accesses) {
      if (const auto span = span_of(access, arguments[index], {arguments, launch.geometry}))
        Mirror::before_use(*memory, *span);
    }
  }
}

class MapCheck final : public shadow::Check {
 public:
  /// No launch is routine while a mirror is open.
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  cl_int before(shadow::Command& command) override {
    if (command.map.mapping) report_on_zones(*command.map.memory, *command.map.mapping);
    if (!Mirror::any_is_open()) return CL_SUCCESS;
    for (const auto& [region, access] : command.effects) {
      if (region.memory) Mirror::before_use(*region.memory, region.span());
    }
    if (command.launch) share_mirrors(*command.launch);
    if (command.type == shadow::CommandType::host_function && command.queue)
      Mirror::update_all(*command.queue->context);
    return CL_SUCCESS;
  }

  void after(const shadow::Command& command, cl_int /*status*/) override {
    if (command.blocking && command.queue) Mirror::update_all(*command.queue->context);
  }

  void released(shadow::Object& object) override {
    if (object.type != shadow::ObjectType::memory) return;
    auto& memory = static_cast<Memory&>(object);
    const std::lock_guard lock{memory.mutex};
    for (const Mapping& mapping : memory.mappings) report_on_zones(memory, mapping);
  }

  void host_saw(const shadow::Completion& completion) override {
    if (completion.state <= CL_RUNNING) Mirror::update_all(completion.context);
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_map_check() { return std::make_unique<MapCheck>(); }

}  // namespace clsan::redzones
