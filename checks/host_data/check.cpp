// Keeps each buffer's sample in step with the commands that write to it, and judges the arguments of launches.

#include "shadow/check.h"
#include "checks/host_data/array_type.h"
#include "checks/host_data/data_type.h"
#include "checks/host_data/scalar_type.h"
#include "checks/host_data/written_type.h"
#include "shadow/sample.h"
#include "shadow/visibility.h"

namespace clsan::host_data {
namespace {

using shadow::Command;
using shadow::CommandType;
using shadow::Memory;
using shadow::Region;
using shadow::Sample;

void record(const Memory& memory, size_t offset, const void* bytes, size_t size) {
  if (!memory.is_fine_grained())
    Sample::of(memory).record(memory.origin + offset, {static_cast<const std::byte*>(bytes), size});
}

void forget(const Region& region) {
  Sample* sample = region.memory->root().find_state<Sample>();
  if (!sample) return;
  const auto [begin, end] = region.shape == Region::Shape::linear ? region.span() : shadow::span_of(*region.memory);
  sample->forget(begin, end - begin);
}

/// Whether the host's memory holds, during the call, what the device will get.
bool is_source_final(const Command& command) {
  return command.blocking || (command.waits.given().empty() && !shadow::visibility().unseen_downloads);
}

/// Whether the device's data goes to memory from which the host may upload.
bool is_download(const Command& command) {
  if (command.type == CommandType::map) return true;
  const Region* source = command.source();
  const Region* target = command.target();
  return source && target && !source->host &&
         (!target->memory || target->memory->memory_type == shadow::MemoryType::svm);
}

void judge_arguments(Command& command, const shadow::LaunchDetails& launch) {
  for (std::uint32_t index = 0; index < launch.kernel.signature->parameters.size(); ++index) {
    const bounds::Binding binding{launch.kernel, launch.geometry, launch.number, index};
    if (!binding.parameter().facts) continue;
    if (binding.parameter().takes_buffer() && binding.memory()) {
      // Another kernel may have changed the contents through a stored pointer.
      if (binding.memory()->whole().usm != shadow::Usm::none && shadow::visibility().indirect_usm_access) continue;
      shadow::report_at_launch(data_type(binding));
      shadow::report_at_launch(array_type(binding));
      if (launch.is_warm_up) compare_with_written_type(command, binding);
    } else if (launch.is_warm_up && launch.has_changed && binding.parameter().kind == shadow::Parameter::Kind::value) {
      shadow::report_at_launch(integer_for_floating(binding));
    }
  }
}

void note_writes(const shadow::Kernel& kernel) {
  const auto& arguments = kernel.arguments->list;
  for (std::uint32_t index = 0; index < arguments.size(); ++index) {
    const Memory* memory = arguments[index].memory();
    if (!memory || !kernel.signature->parameters[index].may_write) continue;
    Sample::of(*memory).close();
    note_written_type(*memory, kernel, index);
  }
  for (const shadow::Argument& argument : kernel.arguments->indirect) {
    if (const Memory* memory = argument.memory()) Sample::of(*memory).close();
  }
}

class HostDataCheck final : public shadow::Check {
 public:
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  void filled(const Memory& memory, std::span<const std::byte> bytes) override {
    record(memory, 0, bytes.data(), bytes.size());
  }

  void discarded(Memory& whole, shadow::Span span) override {
    if (auto* sample = whole.find_state<Sample>()) sample->forget(span.begin, span.size());
    forget_written_type(whole);
  }

  cl_int before(Command& command) override {
    if (const auto& launch = command.launch) {
      if (launch->compares_with_source) judge_arguments(command, *launch);
      if (launch->has_changed) note_writes(launch->kernel);
    }
    const shadow::Mapping* mapping = command.map.mapping;
    if (mapping && mapping->is_upload && is_source_final(command))
      record(*command.map.memory, mapping->offset, mapping->pointer, mapping->size);
    return CL_SUCCESS;
  }

  void after(const Command& command, cl_int status) override {
    if (status != CL_SUCCESS) return;
    if (!command.blocking && is_download(command)) shadow::visibility().unseen_downloads = true;
    const Region* source = command.source();
    const bool is_upload = source && source->host && source->shape == Region::Shape::linear && is_source_final(command);
    for (const auto& [region, access] : command.effects) {
      if (!region.memory || access == shadow::Effect::Access::read) continue;
      forget_written_type(*region.memory);
      is_upload ? record(*region.memory, region.offset(), source->host, region.size()) : forget(region);
    }
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_check() { return std::make_unique<HostDataCheck>(); }

}  // namespace clsan::host_data
