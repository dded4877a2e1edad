// Intel's unified shared memory. Its allocations are recorded as SVM, so every check treats the two alike.

#include <bit>

#include "checks/api/transfer_bounds.h"
#include "checks/api/transfer_check.h"
#include "checks/dependencies/early_free.h"
#include "checks/dependencies/ordering.h"
#include "checks/dependencies/usm_users.h"
#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "interceptors/pointers.h"

namespace clsan::interceptors {
namespace {

using shadow::Usm;

/// Of a context. The program need not have looked this function up.
struct UsmFree : shadow::State {
  using Function = decltype(shadow::Allocation::UsmSource::free);
  explicit UsmFree(const shadow::Context& context)
      : function(reinterpret_cast<Function>(
            driver().clGetExtensionFunctionAddressForPlatform(context.devices[0].platform, "clMemFreeINTEL"))) {}

  const Function function;
};

/// `in_driver` takes a size and the place for a status.
template <typename InDriver>
void* allocate_usm(Usm kind, cl_context handle, size_t size, cl_uint alignment, cl_int* status, InDriver in_driver) {
  const auto context = shadow::find(handle);
  const auto plain = [&] { return shadow::with_room([&] { return in_driver(size, status); }); };
  if (!context || size == 0 || std::popcount(alignment) > 1) {
    void* unrecorded = plain();
    if (unrecorded) shadow::visibility().lose_track(shadow::ObjectType::svm);
    return unrecorded;
  }

  const bool is_host_accessible = kind != Usm::device;
  const auto padded = [&] {
    const shadow::Allocation::UsmSource source{[&](size_t total) { return in_driver(total, status); },
                                               context->state<UsmFree>(*context).function, is_host_accessible};
    return shadow::Allocation::usm(*context, source, size, alignment);
  };
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (is_host_accessible ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
  return allocate_pointer({context, size, flags, kind}, padded, plain);
}

void* allocate_on_host(Next<void*> next, cl_context context, const cl_ulong* properties, size_t size, cl_uint alignment,
                       cl_int* status) {
  return allocate_usm(Usm::host, context, size, alignment, status,
                      [&](size_t bytes, cl_int* out) { return next(context, properties, bytes, alignment, out); });
}

template <Usm Kind>
void* allocate_for_device(Next<void*> next, cl_context context, cl_device_id device, const cl_ulong* properties,
                          size_t size, cl_uint alignment, cl_int* status) {
  return allocate_usm(Kind, context, size, alignment, status, [&](size_t bytes, cl_int* out) {
    return next(context, device, properties, bytes, alignment, out);
  });
}

void report_if_in_use(const shadow::Memory& memory) {
  if (const auto use = dependencies::unfinished_use_of(memory))
    shadow::report_here(dependencies::early_free(shadow::Call::name(), memory, *use));
}

cl_int free_usm(Next<> next, cl_context context, void* pointer) {
  return free_pointer(
      {shadow::Call::name(), true, context, pointer}, [&] { return next(context, pointer); }, report_if_in_use);
}

/// Keeps the block from the driver until the queue's commands so far are over.
void keep_until_finished(cl_command_queue queue, std::shared_ptr<shadow::Allocation> block) {
  using Share = std::shared_ptr<shadow::Allocation>;
  auto share = std::make_unique<Share>(std::move(block));
  cl_event event = nullptr;
  if (driver().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event) != CL_SUCCESS) return;
  const Owned<cl_event> marker{event};
  const auto drop = [](cl_event, cl_int, void* data) { delete static_cast<Share*>(data); };
  if (driver().clSetEventCallback(event, CL_COMPLETE, drop, share.get()) == CL_SUCCESS) std::ignore = share.release();
}

/// The driver sees the free only later, so the wait is clsan's to make. It leaves other queues alone, as a kernel there
/// may be waiting for this thread.
void wait_for_users(const shadow::Memory& memory) {
  using dependencies::UsmUse;
  const bool awaits_indirect_access = !memory.context->devices[0].quirks.blocking_free_ignores_indirect_access;
  const std::vector<Hold> queues = hold_queues(*memory.context);
  for (const Hold& queue : queues) bodies().clFlush(static_cast<cl_command_queue>(queue.get()));
  for (const Hold& held : queues) {
    auto* handle = static_cast<cl_command_queue>(held.get());
    const auto queue = shadow::find(handle);
    const UsmUse use = dependencies::unfinished_use_in(*queue, memory);
    if (use == UsmUse::none) continue;
    // This thread may be the one that is to set the event.
    const bool may_wait = !in_callback && !dependencies::may_await_user_event(*queue);
    if (may_wait && (use == UsmUse::direct || awaits_indirect_access)) {
      bodies().clFinish(handle);
    } else {
      keep_until_finished(handle, memory.allocation);
    }
  }
}

cl_int free_usm_blocking(Next<> next, cl_context context, void* pointer) {
  return free_pointer(
      {shadow::Call::name(), true, context, pointer}, [&] { return next(context, pointer); }, wait_for_users);
}

cl_int get_allocation_info(Next<> next, cl_context context, const void* pointer, cl_uint name, size_t size, void* value,
                           size_t* size_ret) {
  static constexpr char kNoUsm = 0;
  const auto memory = shadow::look_up_svm(pointer);
  if (!memory || memory->reserved_block.expired()) return next(context, pointer, name, size, value, size_ret);

  const bool is_inside = memory->alive() && reinterpret_cast<std::uintptr_t>(pointer) - memory->address < memory->size;
  const cl_int status = next(context, is_inside ? pointer : &kNoUsm, name, size, value, size_ret);
  // The answer is 0 for a pointer of another context, and from some drivers for SVM.
  const auto translate = [&](std::uintptr_t answer) {
    std::uintptr_t given = 0;
    std::memcpy(&given, value, sizeof given);
    if (given != 0) std::memcpy(value, &answer, sizeof answer);
  };
  if (status != CL_SUCCESS || !value) return status;
  if (name == CL_MEM_ALLOC_BASE_PTR_INTEL) translate(memory->address);
  if (name == CL_MEM_ALLOC_SIZE_INTEL) translate(memory->size);
  return status;
}

cl_int copy_usm(Next<> next, cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                cl_uint count, const cl_event* list, cl_event* event) {
  const std::array effects{reads(Region::at(from, size)), writes(Region::at(to, size))};
  return enqueue({queue, count, list, event}, transfer(effects, blocking),
                 [&](const Placement& at) { return next(queue, blocking, to, from, size, at.count, at.list, event); });
}

template <typename InDriver>
cl_int enqueue_usm_fill(const Placement& given, void* to, size_t pattern_size, size_t size, InDriver in_driver) {
  const std::array effects{writes(Region::at(to, size))};
  return enqueue(given, filling(effects, pattern_size), in_driver);
}

cl_int fill_usm(Next<> next, cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size,
                cl_uint count, const cl_event* list, cl_event* event) {
  return enqueue_usm_fill({queue, count, list, event}, to, pattern_size, size, [&](const Placement& at) {
    return next(queue, to, pattern, pattern_size, size, at.count, at.list, event);
  });
}

cl_int set_usm_bytes(Next<> next, cl_command_queue queue, void* to, cl_int value, size_t size, cl_uint count,
                     const cl_event* list, cl_event* event) {
  return enqueue_usm_fill({queue, count, list, event}, to, 1, size,
                          [&](const Placement& at) { return next(queue, to, value, size, at.count, at.list, event); });
}

/// For a command that names a range without using its bytes.
cl_int refuse_bad_range(const void* pointer, size_t size) {
  if (size == 0) return CL_SUCCESS;
  if (const cl_int status = api::refuse_if_freed(pointer)) return status;
  const Region range = Region::at(pointer, size);
  const bool leaves = range.memory && shadow::report_here(api::linear_bounds(
                                          {shadow::Call::name(), "covers", *range.memory}, range.offset(), size));
  return leaves ? CL_INVALID_VALUE : CL_SUCCESS;
}

cl_int migrate_usm(Next<> next, cl_command_queue queue, const void* pointer, size_t size, cl_mem_migration_flags flags,
                   cl_uint count, const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_bad_range(pointer, size)) return status;
  // A driver that migrates whole pages would drop canaries with the contents.
  flags &= ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};
  return enqueue({queue, count, list, event}, {},
                 [&](const Placement& at) { return next(queue, pointer, size, flags, at.count, at.list, event); });
}

cl_int advise_usm(Next<> next, cl_command_queue queue, const void* pointer, size_t size, cl_uint advice, cl_uint count,
                  const cl_event* list, cl_event* event) {
  if (const cl_int status = refuse_bad_range(pointer, size)) return status;
  return enqueue({queue, count, list, event}, {},
                 [&](const Placement& at) { return next(queue, pointer, size, advice, at.count, at.list, event); });
}

}  // namespace

void install_usm(cl_icd_dispatch& /*table*/) {
  hook_extension<"clHostMemAllocINTEL", allocate_on_host>();
  hook_extension<"clDeviceMemAllocINTEL", allocate_for_device<Usm::device>>();
  hook_extension<"clSharedMemAllocINTEL", allocate_for_device<Usm::shared>>();
  hook_extension<"clMemFreeINTEL", free_usm>();
  hook_extension<"clMemBlockingFreeINTEL", free_usm_blocking>();
  hook_extension<"clGetMemAllocInfoINTEL", get_allocation_info>();
  hook_extension<"clEnqueueMemcpyINTEL", copy_usm>();
  hook_extension<"clEnqueueMemFillINTEL", fill_usm>();
  hook_extension<"clEnqueueMemsetINTEL", set_usm_bytes>();
  hook_extension<"clEnqueueMigrateMemINTEL", migrate_usm>();
  hook_extension<"clEnqueueMemAdviseINTEL", advise_usm>();
}

}  // namespace clsan::interceptors
