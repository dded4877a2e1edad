#include "interceptors/pointers.h"

#include "checks/redzones/blame.h"
#include "checks/redzones/writers.h"
#include "interceptors/lifetime.h"
#include "interceptors/track.h"
#include "shadow/indirect_access.h"

namespace clsan::interceptors {
namespace {

/// The host uses such memory with no call, so its end is the last chance to see what it wrote nearby.
void report_host_overflow(const std::shared_ptr<shadow::Memory>& memory) {
  if (!redzones::Writers::is_only_written_by_host(*memory)) return;
  std::vector<redzones::Corruption> found;
  redzones::Writers::of_host({memory}).repair(0, found);
  redzones::report_corruption(std::move(found));
}

}  // namespace

void* allocate_pointer(const PointerRequest& request,
                       const std::function<std::shared_ptr<shadow::Allocation>()>& padded,
                       const std::function<void*()>& plain) {
  const bool is_usm = request.usm != shadow::Usm::none;
  auto memory = std::make_shared<shadow::Memory>(shadow::MemoryType::svm);
  memory->usm = request.usm;
  memory->owner = memory->context = request.context;
  memory->created_at = report::Stack::capture();
  memory->whole_size = memory->size = request.size;
  memory->flags = request.flags;
  try {
    memory->allocation = padded();
    memory->handle = memory->allocation->block() + memory->allocation->zones.width;
  } catch (const std::exception& reason) {
    memory->handle = plain();
    if (!memory->handle) return nullptr;
    report::attempt([&] {
      report::gap(report::Gap::no_red_zones,
                  {.values = {is_usm ? "USM allocations" : "SVM allocations", reason.what()}});
    });
  }
  memory->address = reinterpret_cast<std::uintptr_t>(memory->handle);
  memory->reserved_block = memory->allocation;
  publish(memory);
  if (is_usm && memory->allocation) report::attempt([&] { shadow::add_reachable(*memory); });
  return memory->handle;
}

cl_int free_pointer(const api::Free& free, const std::function<cl_int()>& in_driver,
                    const std::function<void(const shadow::Memory&)>& before_end) {
  if (!free.pointer) return in_driver();
  if (const cl_int status = refuse_if_released(shadow::ObjectType::svm, free.pointer)) return status;
  const auto memory = shadow::find_svm(free.pointer);
  const bool is_judged = (memory && memory->allocation) || shadow::visibility().tracks_all(shadow::ObjectType::svm);
  if (is_judged) shadow::report_here(api::invalid_free(free, memory.get()));
  if (!memory || (memory->handle != free.pointer && !is_judged)) return in_driver();
  if (memory->handle != free.pointer) return CL_INVALID_VALUE;

  if (!memory->allocation) return release_reference(memory, in_driver);
  report::attempt([&] {
    if (before_end) before_end(*memory);
    if (memory->usm == shadow::Usm::none) return;
    shadow::remove_reachable(*memory);
    report_host_overflow(memory);
  });
  return release_reference(memory, [] { return CL_SUCCESS; });
}

}  // namespace clsan::interceptors
