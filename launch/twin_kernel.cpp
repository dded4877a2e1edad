#include "launch/twin_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "launch/program_twins.h"
#include "report/reporter.h"

namespace clsan::launch {
namespace {

using shadow::Argument;
using ParameterKind = shadow::Parameter::Kind;

constexpr cl_uint kLogParameters = 3;
constexpr cl_uint kArenaParameters = 3;
constexpr cl_uint kPlaceParameters = 2;
constexpr cl_ulong kTopBit = cl_ulong{1} << 63;
constexpr cl_ulong kLargestSize = (kTopBit >> 1) - 1;

template <typename Handle>
Handle handle_in(const Argument& argument) {
  Handle handle = nullptr;
  std::memcpy(&handle, argument.bytes.data(), std::min(argument.bytes.size(), sizeof handle));
  return handle;
}

bool has_extent(const shadow::Parameter& parameter) {
  return parameter.takes_buffer() || parameter.kind == ParameterKind::local || parameter.kind == ParameterKind::image ||
         parameter.kind == ParameterKind::sampler;
}

cl_ulong4 extent(cl_ulong size, cl_ulong offset = 0) { return {{size, size, offset, 0}}; }

/// In the form that clsan_argument in the twin's runtime reads.
cl_ulong4 extent_of(const shadow::Parameter& parameter, const Argument& argument) {
  if (parameter.kind == ParameterKind::sampler) {
    const auto ask = [&](cl_sampler_info name) {
      return query<cl_uint>(driver().clGetSamplerInfo, handle_in<cl_sampler>(argument), name);
    };
    return extent(ask(CL_SAMPLER_ADDRESSING_MODE) == CL_ADDRESS_NONE ? 1 : 0, ask(CL_SAMPLER_NORMALIZED_COORDS));
  }
  if (parameter.kind == ParameterKind::image) {
    if (!argument.memory()) return extent(kLargestSize);
    const auto [width, height, depth] = argument.memory()->pixels;
    return extent(width | height << 29 | depth << 46);
  }
  if (const shadow::Memory* memory = argument.memory()) {
    return {{(memory->flags & CL_MEM_WRITE_ONLY) ? 0 : memory->size,
             (memory->flags & CL_MEM_READ_ONLY) ? 0 : memory->size, argument.offset, 0}};
  }
  switch (argument.kind) {
    case Argument::Kind::local:
      return extent(argument.size);
    case Argument::Kind::object:
      return extent(query<size_t>(driver().clGetMemObjectInfo, handle_in<cl_mem>(argument), CL_MEM_SIZE));
    case Argument::Kind::pointer:
      report::gap(report::Gap::unknown_pointer);
      return extent(kLargestSize, reinterpret_cast<std::uintptr_t>(handle_in<void*>(argument)));
    default:
      return {};
  }
}

cl_int set(cl_kernel kernel, cl_uint index, const Argument& argument) {
  if (argument.kind == Argument::Kind::pointer)
    return driver().clSetKernelArgSVMPointer(kernel, index, handle_in<void*>(argument));
  return driver().clSetKernelArg(kernel, index, argument.size,
                                 argument.bytes.empty() ? nullptr : argument.bytes.data());
}

void require(cl_int status) {
  if (status != CL_SUCCESS)
    throw twins::NoTwin{fmt::format("the driver refused an argument for it (error {})", status)};
}

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  return (std::rotl(hash, 29) ^ value) * 0x9e3779b97f4a7c15;
}

}  // namespace

bool is_for_the_driver_to_refuse(const shadow::Kernel& kernel, const shadow::Geometry& geometry) {
  return geometry.dimensions < 1 || geometry.dimensions > 3 || !kernel.arguments->are_all_set();
}

TwinKernel& TwinKernel::of(shadow::Kernel& kernel, const Device& device, const shadow::Geometry& geometry,
                           bool is_deep) {
  auto* twin = static_cast<TwinKernel*>(kernel.twin.get());
  const bool suits = twin && twin->build_->is_deep == is_deep &&
                     twin->build_->suits(twin->facts_, device.handle, geometry) &&
                     (kernel.signature->has_state || !twin->build_->is_outgrown(twin->facts_, geometry));
  if (suits && twin->copied_ == kernel.arguments) return *twin;
  if (is_for_the_driver_to_refuse(kernel, geometry)) throw twins::NoTwin{"its launch is incomplete"};
  if (!suits) {
    if (!kernel.signature->source) throw twins::NoTwin{"its source is not analysed"};
    const auto build = ProgramTwins::of(*kernel.program)->build_for(*kernel.signature, device, geometry, is_deep);
    kernel.twin = std::make_shared<TwinKernel>(build, *build->find(kernel.signature->name), *kernel.signature);
    twin = static_cast<TwinKernel*>(kernel.twin.get());
  }
  twin->copy_arguments(kernel);
  return *twin;
}

TwinKernel::TwinKernel(std::shared_ptr<const twins::TwinBuild> build, const compiler::TwinKernelInfo& facts,
                       const shadow::Signature& signature)
    : build_(std::move(build)),
      facts_(facts),
      kernel_(build_->create_kernel(signature)),
      first_hidden_(static_cast<cl_uint>(signature.parameters.size())) {
  if (build_->is_deep) {
    own_local_memory_ =
        query<cl_ulong>(driver().clGetKernelWorkGroupInfo, handle(), build_->device, CL_KERNEL_LOCAL_MEM_SIZE);
  }
  if (facts.knows_all_origins) return;
  report::gap(report::Gap::unknown_origins, {.kernel = signature.name});
}

bool TwinKernel::is_safe() const { return facts_.knows_all_origins && !config::current().perform_bad_accesses; }

void TwinKernel::copy_arguments(const shadow::Kernel& kernel) {
  const auto before = std::exchange(copied_, nullptr);
  const shadow::Arguments& now = *kernel.arguments;
  cl_uint extent_index = first_hidden_ + kLogParameters + (build_->is_deep ? kArenaParameters : 0);
  buffer_sites_ = 0;
  for (cl_uint index = 0; index < now.list.size(); ++index) {
    const shadow::Parameter& parameter = kernel.signature->parameters[index];
    const bool changed = !before || before->list[index] != now.list[index];
    if (changed) require(set(handle(), index, now.list[index]));
    if (!has_extent(parameter)) continue;
    const shadow::Memory* memory = now.list[index].memory();
    buffer_sites_ = mix(buffer_sites_, memory ? memory->created_at.id() : 0);
    if (changed) {
      const cl_ulong4 value = extent_of(parameter, now.list[index]);
      require(driver().clSetKernelArg(handle(), extent_index, sizeof value, &value));
    }
    extent_index += 1 + (build_->is_deep ? kPlaceParameters : 0);
  }
  if (!before || before->execution_info != now.execution_info) {
    for (const auto& [name, value] : now.execution_info) {
      require(driver().clSetKernelExecInfo(handle(), name, value.size(), value.data()));
    }
  }
  copied_ = kernel.arguments;
}

void TwinKernel::use_shadow_memory(const shadow::Signature& signature, const twins::ShadowLayout& plan, cl_mem arena,
                                   const std::vector<SharedBuffer>& bitmaps) {
  cl_uint next = first_hidden_ + kLogParameters;
  const auto pass = [&](const auto& value) {
    require(driver().clSetKernelArg(handle(), next++, sizeof value, &value));
  };
  pass(arena);
  require(driver().clSetKernelArg(handle(), next++, plan.local_bytes, nullptr));
  pass(plan.plan);
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    if (!has_extent(signature.parameters[index])) continue;
    ++next;
    pass(plan.places[index]);
    pass(bitmaps[index].get());
  }
}

// The log has an entry for each tag, site and argument, which describes only the first launch that faults there.
// Reports tell buffers apart by where they were created, so tags do too: a second buffer gets an entry of its own, and
// the buffers of one loop share one.
cl_ulong TwinKernel::tag_in(const twins::FaultLog& log) const {
  const cl_ulong of_kernel = build_->first_tag + static_cast<cl_ulong>(&facts_ - build_->twin->kernels.data());
  return log.is_crowded() ? of_kernel : mix(mix(buffer_sites_, of_kernel), 0) >> 33;
}

bool TwinKernel::report_to(const twins::FaultLog& log, std::uint32_t serial) {
  const auto hidden = [&](cl_uint index, const auto& value) {
    return driver().clSetKernelArg(handle(), first_hidden_ + index, sizeof value, &value) == CL_SUCCESS;
  };
  const cl_ulong launch = (config::current().perform_bad_accesses ? kTopBit : 0) | tag_in(log) << 32 | serial;
  if (log_ != log.number()) log_ = hidden(0, log.table()) && hidden(1, log.flag()) ? log.number() : 0;
  if (launch_ != launch) launch_ = hidden(2, launch) ? launch : 0;
  return log_ != 0 && launch_ != 0;
}

}  // namespace clsan::launch
