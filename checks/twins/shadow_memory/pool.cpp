#include "checks/twins/shadow_memory/pool.h"

#include "checks/twins/findings/lockstep.h"
#include "checks/twins/shadow_memory/init_bits.h"
#include "report/reporter.h"
#include "shadow/describe.h"

namespace clsan::twins {
namespace {

constexpr int kLaunchesBeforeShrinking = 64;
/// Drivers may leave a gap before each local argument.
constexpr size_t kLocalAlignment = 128;

cl_ulong what_to_find(const compiler::TwinKernelInfo& kernel) {
  const config::Options& options = config::current();
  return (options.races ? abi::CLSAN_FINDS_RACES : 0) | (options.barriers ? abi::CLSAN_FINDS_DIVERGENCE : 0) |
         (options.uninit_reads && kernel.sees_all_writes ? abi::CLSAN_FINDS_UNINIT : 0);
}

void report_gaps(const ShadowLayout& layout, const TwinKernel& twin, const shadow::Signature& signature) {
  const auto drop = [&](const std::string& what) {
    report::gap(report::Gap::no_shadow_memory, {.kernel = signature.name, .values = {what}});
  };
  for (const std::uint32_t index : layout.without_cells) drop(shadow::argument_label(signature, index));
  if (layout.has_variables_without_cells) drop("a local variable");
  if (config::current().uninit_reads && !twin.facts().sees_all_writes) {
    report::gap(report::Gap::unseen_kernel_writes, {.kernel = signature.name});
  }
  if (config::current().barriers && twin.facts().lacks_votes) {
    report::gap(report::Gap::no_votes, {.kernel = signature.name});
  }
}

}  // namespace

ShadowPool::ShadowPool(const shadow::Queue& queue)
    : queue_(static_cast<cl_command_queue>(queue.handle)),
      out_of_order_(queue.out_of_order),
      runs_warps_of_32_(queue.device.lockstep_width == 32),
      resources_(queue.context->resources),
      local_memory_(queue.device.local_memory),
      room_(queue.device.max_allocation - std::min<size_t>(queue.device.max_allocation, abi::kSideTableBytes)) {}

void ShadowPool::retire() {
  buffer_.reset();
  resources_.reset();
}

SharedBuffer ShadowPool::cleared(size_t cell_bytes, bool may_wait) {
  const size_t size = abi::kSideTableBytes + cell_bytes;
  if (out_of_order_ && !may_wait) return resources_->create_filled_buffer(size, 0);
  launches_far_smaller_ = size < size_ / 4 ? launches_far_smaller_ + 1 : 0;
  if (!buffer_ || size > size_ || launches_far_smaller_ > kLaunchesBeforeShrinking) {
    buffer_.reset();
    buffer_ = resources_->create_buffer(size);
    size_ = size;
  }
  // Launches in an out-of-order queue may overlap, and making one wait for another could deadlock the program.
  auto buffer = out_of_order_ ? std::move(buffer_) : buffer_;
  if (!buffer || cell_bytes == 0) return buffer;
  const cl_ulong zero = 0;
  cl_command_queue queue = out_of_order_ ? resources_->queue() : queue_;
  if (driver().clEnqueueFillBuffer(queue, buffer.get(), &zero, sizeof zero, abi::kSideTableBytes, cell_bytes, 0,
                                   nullptr, nullptr) == CL_SUCCESS &&
      (!out_of_order_ || driver().clFinish(queue) == CL_SUCCESS)) {
    return buffer;
  }
  return buffer_ = nullptr;
}

Refusal ShadowPool::prepare(TwinKernel& twin, const shadow::Kernel& kernel, const shadow::Geometry& geometry,
                            Lease& lease) {
  const std::vector<shadow::Argument>& arguments = kernel.arguments->list;
  size_t local_used = twin.own_local_memory() + kLocalAlignment;
  for (const shadow::Argument& argument : arguments) {
    if (argument.kind == shadow::Argument::Kind::local) local_used += argument.size + kLocalAlignment;
  }
  if (local_used + abi::kGroupHeaderBytes > local_memory_) return "it leaves no local memory for clsan";

  lease.lock = std::unique_lock{mutex_};
  ShadowLayout::Request request{*twin.twin(),
                                twin.facts(),
                                *kernel.signature,
                                *kernel.arguments,
                                geometry,
                                what_to_find(twin.facts()),
                                local_memory_ - local_used,
                                room_};
  if (runs_warps_of_32_ && twin.facts().may_rely_on_lockstep && is_reported_for_lockstep(*kernel.signature))
    request.finds |= abi::CLSAN_TRUSTS_WARPS;
  ShadowLayout layout{request};
  if (layout.has_too_many_work_items) {
    if (!kernel.signature->has_state) return "a launch has too many work-items to tell apart";
    // Its program-scope variables are in this twin, so the same twin runs with nothing more to find than bad accesses.
    report::gap(report::Gap::too_many_work_items, {.kernel = kernel.signature->name, .launches = 1});
    if (config::current().uninit_reads) assume_written(kernel);
    request.finds = 0;
    layout = ShadowLayout{request};
  }
  if (twin.facts().takes_allocations) {
    lease.table = lease_table(kernel, request.finds, room_ / 2);
    request.cells_of_table = lease.table.table->cell_bytes;
    layout = ShadowLayout{request};
    if (lease.table.table->lacks_cells) {
      report::gap(report::Gap::no_shadow_memory,
                  {.kernel = kernel.signature->name, .values = {"the largest allocations behind stored pointers"}});
    }
  }
  if (config::current().uninit_reads) follow_buffer_addresses(kernel, twin.facts());
  SharedBuffer cells;
  while (!(cells = cleared(layout.global_bytes, kernel.program->context->may_wait()))) {
    if (layout.global_bytes == request.cells_of_table) return "the driver has no room for shadow memory";
    request.global_room = layout.global_bytes - 1;
    layout = ShadowLayout{request};
  }
  if (twin.build().is_lean && (!layout.without_cells.empty() || layout.has_variables_without_cells))
    return "a lean twin's cells do not fit";
  report_gaps(layout, twin, *kernel.signature);

  lease.buffers.resize(arguments.size());
  for (size_t index = 0; index < arguments.size() && (request.finds & abi::CLSAN_FINDS_UNINIT); ++index) {
    const shadow::Memory* memory = arguments[index].memory();
    if (memory && kernel.signature->parameters[index].takes_buffer())
      lease.buffers[index] = bitmap_unless_full(*memory);
    if (lease.buffers[index]) layout.places[index].s[0] |= abi::CLSAN_FINDS_UNINIT;
  }
  Refusal refusal = twin.use_shadow_memory(*kernel.signature, layout, cells.get(), lease.buffers);
  lease.buffers.push_back(std::move(cells));
  return refusal;
}

}  // namespace clsan::twins
