#include "checks/twins/repeats/version.h"

#include "shadow/check.h"
#include "shadow/visibility.h"

namespace clsan::twins {
namespace {

using shadow::Memory;

std::uint64_t new_version() {
  static constinit std::atomic<std::uint64_t> versions{0};
  return ++versions;
}

/// Of a whole buffer. Most have none, since nothing asks for their version.
struct LatestVersion : shadow::State {
  std::atomic<std::uint64_t> number{new_version()};
  std::atomic<bool> has_image{false};  ///< Kernels may write it through that.
};

/// Of a context.
struct StrayLaunches : shadow::State {
  std::atomic<std::uint64_t> count{0};
};

void note_change(const Memory* memory) {
  if (auto* latest = memory ? memory->whole().find_state<LatestVersion>() : nullptr) latest->number = new_version();
}

class VersionCheck final : public shadow::Check {
 public:
  void created(const shadow::Object& object) override {
    if (object.type != shadow::ObjectType::memory) return;
    const auto& memory = static_cast<const Memory&>(object);
    if (memory.is_image()) memory.root().state<LatestVersion>().has_image = true;
  }

  void discarded(Memory& whole, shadow::Span /*span*/) override { note_change(&whole); }

  /// Another thread may put a launch behind a command that blocks, or in front of one that has yet to reach the driver.
  cl_int before(shadow::Command& command) override {
    note_changes(command);
    return CL_SUCCESS;
  }
  void after(const shadow::Command& command, cl_int /*status*/) override { note_changes(command); }

 private:
  static void note_changes(const shadow::Command& command) {
    for (const auto& [region, access] : command.effects) {
      if (access != shadow::Effect::Access::read) note_change(region.memory.get());
    }
    if (!command.launch) return;
    const shadow::Kernel& kernel = command.launch->kernel;
    if (!command.launch->is_safe) ++kernel.program->context->state<StrayLaunches>().count;
    for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
      if (kernel.signature->parameters[index].may_write) note_change(kernel.arguments->list[index].memory());
    }
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_version_check() { return std::make_unique<VersionCheck>(); }

std::optional<Version> version_of(const Memory& whole) {
  const shadow::Visibility& seen = shadow::visibility();
  if (seen.unseen_commands || seen.unseen_writes || seen.unseen_arguments) return std::nullopt;
  // Memory without red zones may be shared with another API.
  if (whole.memory_type != shadow::MemoryType::buffer || !whole.allocation) return std::nullopt;
  if ((whole.flags & CL_MEM_USE_HOST_PTR) || whole.open_maps > 0) return std::nullopt;
  const auto& latest = whole.state<LatestVersion>();
  if (latest.has_image) return std::nullopt;
  return Version{latest.number, whole.context->state<StrayLaunches>().count};
}

}  // namespace clsan::twins
