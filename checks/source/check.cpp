// Reports where a launch that is about to be enqueued disagrees with its kernel's source.

#include <array>
#include <atomic>

#include "checks/bounds/formula_arguments.h"
#include "checks/source/accesses.h"
#include "checks/source/element_size.h"
#include "checks/source/uninitialised.h"
#include "shadow/check.h"
#include "support/hash.h"

namespace clsan::source {
namespace {

using bounds::Binding;
using compiler::Access;
using shadow::Argument;
using shadow::LaunchDetails;
using shadow::report_at_launch;

/// Fingerprints of a kernel's recent launches in whose sizes and numbers the source showed no stray access.
struct Cleared : shadow::State {
  std::array<std::atomic<size_t>, 64> fingerprints{};
};

/// Of all that decides where the kernel's accesses fall. Libraries repeat it with new kernel objects and buffers.
size_t fingerprint(const shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  size_t mixed = geometry.fingerprint();
  const auto add = [&](size_t value) { mixed = mix(mixed, value); };
  const auto& mentioned = bounds::FormulaArguments::of(*kernel.signature);
  for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const Argument& argument = kernel.arguments->list[index];
    add(static_cast<size_t>(argument.kind));
    add(argument.offset);
    if (argument.range) add(argument.usable().begin);
    if (argument.memory()) add(argument.usable().end);
    if (mentioned.include(index)) add(std::hash<std::string>{}(argument.bytes));
  }
  return mixed;
}

/// Returns whether an access leaves its memory. `is_cleared` tells that none does. Where bounds are exact, faulty
/// accesses are left to the twin.
bool report_on_pointer(const Binding& binding, const LaunchDetails& launch, bool is_cleared) {
  const shadow::Memory* memory = binding.memory();
  if (!memory && binding.argument().kind != Argument::Kind::null) return false;
  bool strays = false;
  const Access* overrun = nullptr;
  std::vector<std::pair<const Access*, bounds::Witness>> stray_reads;
  for (const Access& access : binding.facts().accesses) {
    if (memory && !launch.has_exact_bounds) report_at_launch(access_against_flags(binding, access));
    if (is_cleared) continue;
    const auto witness = bounds::witness_outside(access, binding.inputs(), binding.bounds());
    strays |= witness.has_value();
    if (witness && witness->offset >= 0) overrun = &access;
    if (!witness || launch.has_exact_bounds) continue;
    // Red zones find writes, but lie only around the whole.
    if (binding.argument().range) {
      report_at_launch(access_outside(binding, access, *witness));
    } else if (access.reads) {
      stray_reads.emplace_back(&access, *witness);
    }
  }
  const bool explained = report_at_launch(element_size(binding, overrun)) ||
                         ((overrun || launch.is_warm_up) && report_at_launch(struct_layout(binding)));
  for (const auto& [access, witness] : stray_reads) {
    if (!explained || witness.offset < 0) report_at_launch(access_outside(binding, *access, witness));
  }
  return strays;
}

class SourceCheck final : public shadow::Check {
 public:
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  cl_int before(shadow::Command& command) override {
    if (!command.launch || !command.launch->compares_with_source) return CL_SUCCESS;
    const LaunchDetails& launch = *command.launch;
    const shadow::Signature& signature = *launch.kernel.signature;
    if (launch.is_warm_up) report_uninitialised_variables(signature);
    const size_t shape = fingerprint(launch.kernel, launch.geometry);
    auto& recent = signature.state<Cleared>().fingerprints;
    auto& cleared = recent.at((shape >> 32) % recent.size());
    const bool is_cleared = cleared.load(std::memory_order_relaxed) == shape;
    bool strays = false;
    for (std::uint32_t index = 0; index < signature.parameters.size(); ++index) {
      const Binding binding{launch.kernel, launch.geometry, launch.number, index};
      if (!binding.parameter().facts) continue;
      if (binding.parameter().takes_buffer()) {
        strays |= report_on_pointer(binding, launch, is_cleared);
      } else if (launch.is_warm_up) {
        report_at_launch(struct_layout(binding));
      }
    }
    if (!strays) cleared.store(shape, std::memory_order_relaxed);
    return CL_SUCCESS;
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_check() { return std::make_unique<SourceCheck>(); }

}  // namespace clsan::source
