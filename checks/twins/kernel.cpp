#include "checks/twins/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "checks/twins/standing.h"
#include "device/abi/arguments.h"
#include "report/reporter.h"
#include "support/hash.h"

namespace clsan::twins {
namespace {

using shadow::Argument;
using ParameterKind = shadow::Parameter::Kind;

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

using Extent = std::array<cl_ulong, 4>;

Extent extent(cl_ulong size, cl_ulong offset = 0) { return abi::extent(size, size, offset); }

Extent extent_of(const shadow::Parameter& parameter, const Argument& argument, bool is_lean) {
  if (parameter.kind == ParameterKind::sampler) {
    const auto ask = [&](cl_sampler_info name) {
      return query<cl_uint>(driver().clGetSamplerInfo, handle_in<cl_sampler>(argument), name);
    };
    return extent(ask(CL_SAMPLER_ADDRESSING_MODE) == CL_ADDRESS_NONE ? 1 : 0, ask(CL_SAMPLER_NORMALIZED_COORDS));
  }
  if (parameter.kind == ParameterKind::image) {
    if (!argument.memory()) return extent(abi::kLargestSize);
    const auto [width, height, depth] = argument.memory()->pixels;
    return extent(abi::clsan_pack_image(width, height, depth));
  }
  if (const shadow::Memory* memory = argument.memory()) {
    const shadow::Span usable = argument.usable();
    if (is_lean) return extent(usable.size());
    return abi::extent((memory->flags & CL_MEM_WRITE_ONLY) ? 0 : usable.size(),
                       (memory->flags & CL_MEM_READ_ONLY) ? 0 : usable.size(), argument.offset - usable.begin);
  }
  switch (argument.kind) {
    case Argument::Kind::local:
      return extent(argument.size);
    case Argument::Kind::object:
      return extent(query<size_t>(driver().clGetMemObjectInfo, handle_in<cl_mem>(argument), CL_MEM_SIZE));
    case Argument::Kind::pointer:
      report::gap(report::Gap::unknown_pointer);
      return extent(abi::kLargestSize, reinterpret_cast<std::uintptr_t>(handle_in<void*>(argument)));
    default:
      return {};
  }
}

/// Remembers the first failure among a series of calls.
class FirstFailure {
 public:
  void operator()(cl_int status) { first_ = first_ == CL_SUCCESS ? status : first_; }
  [[nodiscard]] Refusal refusal() const {
    return first_ == CL_SUCCESS ? Refusal{} : fmt::format("the driver refused an argument for it (error {})", first_);
  }

 private:
  cl_int first_ = CL_SUCCESS;
};

template <typename Value>
cl_int set_value(cl_kernel kernel, cl_uint index, const Value& value) {
  return driver().clSetKernelArg(kernel, index, sizeof value, &value);
}

}  // namespace

TwinKernel::TwinKernel(const TwinBuild& build, Owned<cl_kernel> kernel, const shadow::Signature& signature)
    : build_(build.shared_from_this()),
      facts_(*build.find(signature.name)),
      signature_(signature),
      kernel_(std::move(kernel)),
      first_hidden_(static_cast<cl_uint>(signature.parameters.size())) {
  if (build_->is_deep) {
    own_local_memory_ =
        query<cl_ulong>(driver().clGetKernelWorkGroupInfo, handle(), build_->device, CL_KERNEL_LOCAL_MEM_SIZE);
  }
  if (!facts_.knows_all_origins) report::gap(report::Gap::unknown_origins, {.kernel = signature.name});
}

cl_uint TwinKernel::first_extent() const {
  return first_hidden_ + abi::CLSAN_LOG_ARGUMENTS + (build_->is_deep ? abi::CLSAN_SHADOW_ARGUMENTS : 0);
}

cl_uint TwinKernel::arguments_of_parameter() const {
  return abi::CLSAN_EXTENT_ARGUMENTS + (build_->is_deep ? abi::CLSAN_PARAMETER_SHADOW_ARGUMENTS : 0);
}

Refusal TwinKernel::copy_arguments(const shadow::Kernel& kernel) {
  if (copied_ == kernel.arguments) return std::nullopt;
  const auto before = std::exchange(copied_, nullptr);
  const shadow::Arguments& now = *kernel.arguments;
  FirstFailure failure;
  cl_uint extent_index = first_extent();
  buffer_sites_ = 0;
  for (cl_uint index = 0; index < now.list.size(); ++index) {
    const shadow::Parameter& parameter = kernel.signature->parameters[index];
    const bool changed = !before || before->list[index] != now.list[index];
    if (changed) failure(now.list[index].set_on(handle(), index));
    if (!has_extent(parameter)) continue;
    const shadow::Memory* memory = now.list[index].memory();
    buffer_sites_ = mix(buffer_sites_, memory ? memory->created_at.id() : 0);
    if (const auto& range = now.list[index].range; range && range->pooled)
      buffer_sites_ = mix(mix(buffer_sites_, range->pooled->handed_out_at.id()), range->is_freed() ? 1 : 0);
    if (changed) failure(set_value(handle(), extent_index, extent_of(parameter, now.list[index], build_->is_lean)));
    extent_index += arguments_of_parameter();
  }
  if (!before || before->execution_info != now.execution_info) {
    for (const auto& [name, value] : now.execution_info) {
      failure(driver().clSetKernelExecInfo(handle(), name, value.size(), value.data()));
    }
  }
  Refusal refusal = failure.refusal();
  if (!refusal) copied_ = kernel.arguments;
  return refusal;
}

Refusal TwinKernel::use_shadow_memory(const shadow::Signature& signature, const ShadowLayout& layout, cl_mem pool,
                                      const std::vector<SharedBuffer>& bitmaps) {
  FirstFailure failure;
  const cl_uint first = first_hidden_ + abi::CLSAN_LOG_ARGUMENTS;
  failure(set_value(handle(), first + abi::CLSAN_ARGUMENT_POOL, pool));
  failure(driver().clSetKernelArg(handle(), first + abi::CLSAN_ARGUMENT_CELLS, layout.local_bytes, nullptr));
  failure(set_value(handle(), first + abi::CLSAN_ARGUMENT_LAYOUT, layout.layout));
  cl_uint next = first_extent();
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    if (!has_extent(signature.parameters[index])) continue;
    next += abi::CLSAN_EXTENT_ARGUMENTS;
    failure(set_value(handle(), next + abi::CLSAN_ARGUMENT_PLACE, layout.places[index]));
    failure(set_value(handle(), next + abi::CLSAN_ARGUMENT_BITMAP, bitmaps[index].get()));
    next += abi::CLSAN_PARAMETER_SHADOW_ARGUMENTS;
  }
  return failure.refusal();
}

Refusal TwinKernel::use_allocations(const std::shared_ptr<const AllocationTable>& table) {
  if (table_.lock() == table) return std::nullopt;
  const auto extents = static_cast<cl_uint>(std::ranges::count_if(signature_.parameters, has_extent));
  FirstFailure failure;
  failure(set_value(handle(), first_extent() + extents * arguments_of_parameter(), table->buffer.get()));
  table_ = failure.refusal() ? nullptr : table;
  return failure.refusal();
}

// The log has an entry for each tag, site and argument, which describes only the first launch that faults there.
// Reports tell buffers apart by where they were created, so tags do too: a second buffer gets an entry of its own, and
// the buffers of one loop share one. Each scope has its own.
cl_ulong TwinKernel::tag_in(const Log& log, report::ScopeId scope) const {
  const cl_ulong of_kernel = build_->first_tag + static_cast<cl_ulong>(&facts_ - build_->twin->kernels.data());
  if (log.is_crowded() && scope == 0) return of_kernel;
  return mix(mix(log.is_crowded() ? 0 : buffer_sites_, of_kernel), scope) >> (64 - abi::CLSAN_TAG_BITS);
}

bool TwinKernel::report_to(const Log& log, const shadow::Launch& record) {
  const auto hidden = [&](cl_uint index, const auto& value) {
    return set_value(handle(), first_hidden_ + index, value) == CL_SUCCESS;
  };
  const cl_ulong tag = tag_in(log, record.scope);
  // The program may not wait for a long time, and a fault that recurs meanwhile is to meet a full twin.
  if (build_->is_lean && log.shows_lean_fault(tag)) Standing::of(signature_).has_faulted = true;
  const cl_ulong launch = abi::clsan_pack_launch(record.performs_bad_accesses, tag, record.serial);
  if (log_ != log.number()) {
    log_table_ = log.shared_table();
    log_ =
        hidden(abi::CLSAN_ARGUMENT_LOG, log.table()) && hidden(abi::CLSAN_ARGUMENT_FLAG, log.flag()) ? log.number() : 0;
  }
  if (launch_ != launch) launch_ = hidden(abi::CLSAN_ARGUMENT_LAUNCH, launch) ? launch : 0;
  return log_ != 0 && launch_ != 0;
}

}  // namespace clsan::twins
