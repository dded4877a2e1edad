#include "checks/twins/lean.h"

#include <algorithm>

#include "config/current.h"
#include "device/abi/bitmap.h"
#include "device/abi/shadow.h"
#include "shadow/memory.h"
#include "shadow/tolerated_views.h"

namespace clsan::twins {
namespace {

bool is_plain(const shadow::Argument& argument, const compiler::ParameterFacts* facts) {
  const shadow::Memory* memory = argument.memory();
  if (!memory) return argument.kind == shadow::Argument::Kind::null;
  const cl_mem_flags breakable =
      (!facts || facts->may_write ? CL_MEM_READ_ONLY : 0) | (!facts || facts->may_read ? CL_MEM_WRITE_ONLY : 0);
  // Intel's driver for GPUs lets a sub-buffer begin at any multiple of 4 bytes.
  const bool starts_word_of_bitmap = memory->origin % abi::CLSAN_BYTES_IN_WORD == 0;
  return argument.offset == 0 && argument.usable().begin == 0 && starts_word_of_bitmap &&
         (memory->flags & breakable) == 0;
}

}  // namespace

bool has_lean_twins(const Device& device) {
  const config::Options& options = config::current();
  return !device.is_cpu && options.lean_twins && !options.perform_bad_accesses;
}

bool can_be_lean_and_deep(const compiler::Twin& twin, const compiler::TwinKernelInfo& kernel,
                          const shadow::Geometry& geometry) {
  const auto [x, y, z] = geometry.local;
  if (kernel.shares && x * y * z > 1U << abi::CLSAN_LEAN_LOCAL_ID_BITS) return false;
  // Whether a compare-and-swap confirms a racing read depends on the other access, which a lean cell does not keep.
  const bool needs_full_cells = twin.has_sub_group_barriers || kernel.has_async_copies ||
                                kernel.global.compares_and_swaps || kernel.local.compares_and_swaps;
  return !needs_full_cells && kernel.knows_all_origins && !kernel.takes_allocations && !config::current().nan &&
         std::ranges::none_of(twin.units, &compiler::TwinUnit::is_il);
}

bool own_twin_is_faster(const Device& device, bool is_deep) {
  return is_deep ? !device.is_cpu : has_lean_twins(device);
}

bool suit_lean_twin(const shadow::Arguments& arguments, const shadow::Signature& signature) {
  if (shadow::performs_bad_accesses(arguments)) return false;
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const shadow::Parameter& parameter = signature.parameters[index];
    if (parameter.takes_buffer() && !is_plain(arguments.list[index], parameter.facts)) return false;
  }
  return true;
}

}  // namespace clsan::twins
