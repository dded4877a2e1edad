#include "interceptors/source_checks.h"

#include <algorithm>
#include <bit>

#include "checks/host_data/data_type.h"
#include "checks/source/accesses.h"
#include "checks/source/element_size.h"
#include "launch/queue_tracker.h"
#include "report/reporter.h"

namespace clsan::interceptors {
namespace {

using bounds::Binding;
using compiler::Access;
using shadow::Argument;

constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

bool report_at_launch(std::optional<report::Finding> finding) {
  if (!finding) return false;
  // One call may launch the kernel on buffers from several places, and each of them is to be named.
  if (!finding->stacks.empty()) finding->variant += ' ' + std::to_string(finding->stacks.front().stack.id());
  finding->stacks.insert(finding->stacks.begin(), {"kernel enqueued at", report::Stack::capture()});
  report::submit(*finding);
  return true;
}

bool is_warm_up(const shadow::Signature& signature) { return signature.launches < launch::kWarmUpLaunches; }

/// A kernel with many accesses has only a share of its later launches examined, so that their mean cost stays low.
bool is_due(const shadow::Signature& signature, std::uint64_t launch_number) {
  constexpr std::uint64_t kAccessesForEachLaunch = 8;
  if (is_warm_up(signature)) return true;
  std::uint64_t accesses = 0;
  for (const auto& parameter : signature.parameters) accesses += parameter.facts ? parameter.facts->accesses.size() : 0;
  // The numbers are scattered, so as not to fall in step with the program's loops.
  return accesses <= kAccessesForEachLaunch || (launch_number * kGoldenRatio >> 32) % accesses < kAccessesForEachLaunch;
}

bool will_run(const shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  return bounds::is_regular(geometry) && kernel.arguments->are_all_set();
}

/// Of all that decides where the kernel's accesses fall. Libraries repeat it with new kernel objects and buffers.
size_t fingerprint(const shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  size_t mixed = geometry.fingerprint();
  const auto mix = [&](size_t value) { mixed = (std::rotl(mixed, 29) ^ value) * kGoldenRatio; };
  for (const Argument& argument : kernel.arguments->list) {
    mix(static_cast<size_t>(argument.kind));
    mix(argument.offset);
    mix(argument.memory() ? argument.memory()->size : std::hash<std::string>{}(argument.bytes));
  }
  return mixed;
}

/// Returns whether an access leaves its memory. `is_cleared` tells that none does.
bool check_pointer(const Binding& binding, bool has_twin, bool is_cleared) {
  const shadow::Memory* memory = binding.memory();
  if (!memory && binding.argument().kind != Argument::Kind::null) return false;
  bool strays = false;
  const Access* overrun = nullptr;
  std::vector<std::pair<const Access*, bounds::Witness>> stray_reads;
  for (const Access& access : binding.facts().accesses) {
    if (memory && !has_twin) report_at_launch(source::access_against_flags(binding, access));
    if (is_cleared) continue;
    const auto witness = bounds::witness_outside(access, binding.inputs(), binding.bounds());
    strays |= witness.has_value();
    if (witness && witness->offset >= 0) overrun = &access;
    if (witness && access.reads && !has_twin) stray_reads.emplace_back(&access, *witness);
  }
  const bool explained =
      report_at_launch(source::element_size(binding, overrun)) ||
      ((overrun || is_warm_up(*binding.kernel.signature)) && report_at_launch(source::struct_layout(binding)));
  for (const auto& [access, witness] : stray_reads) {
    if (!explained || witness.offset < 0) report_at_launch(source::read_outside(binding, *access, witness));
  }
  if (memory) report_at_launch(host_data::data_type(binding));
  return strays;
}

}  // namespace

void close_written_samples(const shadow::Kernel& kernel) {
  const auto& arguments = kernel.arguments->list;
  for (size_t index = 0; index < arguments.size(); ++index) {
    shadow::Memory* memory = arguments[index].memory();
    if (memory && kernel.signature->parameters[index].may_write) memory->sample().close();
  }
  for (const Argument& argument : kernel.arguments->indirect) {
    if (shadow::Memory* memory = argument.memory()) memory->sample().close();
  }
}

void check_against_source(const shadow::Kernel& kernel, const shadow::Geometry& geometry, std::uint64_t launch_number,
                          bool has_twin) {
  const shadow::Signature& signature = *kernel.signature;
  if (signature.source && will_run(kernel, geometry) && is_due(signature, launch_number)) {
    const size_t shape = fingerprint(kernel, geometry);
    auto& cleared = signature.cleared.at((shape >> 32) % signature.cleared.size());
    const bool is_cleared = cleared.load(std::memory_order_relaxed) == shape;
    bool strays = false;
    for (std::uint32_t index = 0; index < signature.parameters.size(); ++index) {
      const Binding binding{kernel, geometry, launch_number, index};
      if (!binding.parameter().facts) continue;
      if (binding.parameter().takes_buffer()) {
        strays |= check_pointer(binding, has_twin, is_cleared);
      } else if (is_warm_up(signature)) {
        report_at_launch(source::struct_layout(binding));
      }
    }
    if (!strays) cleared.store(shape, std::memory_order_relaxed);
  }
  close_written_samples(kernel);
}

}  // namespace clsan::interceptors
