// Creating buffers with red zones, and hiding them from queries.

#include "interceptors/buffers.h"

#include <fmt/format.h>

#include <bit>

#include "checks/api/transfer_bounds.h"
#include "checks/host_arrays/check.h"
#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

using shadow::kHostAccessFlags;
using shadow::kHostPointerFlags;
using shadow::kKernelAccessFlags;
using shadow::Memory;
using shadow::MemoryType;

/// On a driver that ignores sub-buffers' offsets, these crash on a sub-buffer or refuse it.
constexpr std::array<std::string_view, 4> kNeedWholeBuffers{"clSetContentSizeBufferPoCL", "clCommandCopyBufferRectKHR",
                                                            "clCommandCopyBufferToImageKHR",
                                                            "clCommandCopyImageToBufferKHR"};
/// One of them that was handed out without a hook.
constinit std::atomic<const std::string_view*> needs_whole_buffers{nullptr};
/// One whose hook needs an alias, which only buffers in the host's memory have.
constinit std::atomic<const std::string_view*> needs_aliases{nullptr};

/// Of a buffer whose alias has a content size.
struct ContentSized : shadow::State {};

bool at_most_one(cl_mem_flags flags) { return std::popcount(flags) <= 1; }

/// Anything else goes to the driver as it is: a bad call for the driver's own error, and the program's own memory
/// because its neighbours are the program's too.
bool is_to_be_padded(cl_mem_flags flags, size_t size, const void* host_ptr) {
  return size > 0 && at_most_one(flags & kKernelAccessFlags) && at_most_one(flags & kHostAccessFlags) &&
         !(flags & CL_MEM_USE_HOST_PTR) && (host_ptr != nullptr) == ((flags & CL_MEM_COPY_HOST_PTR) != 0);
}

void require_paddable(const shadow::Context& context, cl_mem_flags flags, const cl_mem_properties* properties) {
  if ((flags & ~(kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags)) || (properties && properties[0] != 0)) {
    throw shadow::CannotPad{"they use an extension's flags or properties"};
  }
  const auto* function = needs_whole_buffers.load();
  if (!function && !context.on_host) function = needs_aliases;
  if (function && context.devices[0].quirks.ignores_sub_buffer_offsets) {
    throw shadow::CannotPad{fmt::format("the program looked up {}, which cannot take a padded buffer", *function)};
  }
}

/// Creates the handle for a record whose allocation, origin, size and flags are set, and adds the record.
cl_mem add_view(const std::shared_ptr<Memory>& memory, cl_mem_flags flags, cl_int* status) {
  const shadow::Allocation& allocation = *memory->allocation;
  memory->created_at = report::Stack::capture();
  Owned<cl_mem> view{allocation.view(flags & ~kHostPointerFlags, memory->origin, memory->size, status)};
  if (!view) return nullptr;
  memory->handle = view.get();
  memory->whole_size = allocation.zones.size;
  if (allocation.address() != 0) memory->address = allocation.address() + memory->origin;
  publish(memory);
  return view.release();
}

cl_mem create_padded(const std::shared_ptr<shadow::Context>& context, const cl_mem_properties* properties,
                     cl_mem_flags flags, size_t size, void* host_ptr) {
  require_paddable(*context, flags, properties);
  auto memory = std::make_shared<Memory>(MemoryType::buffer);
  memory->owner = memory->context = context;
  memory->size = size;
  memory->flags = flags == 0 ? CL_MEM_READ_WRITE : flags;
  memory->has_properties = properties != nullptr;
  memory->allocation = shadow::Allocation::buffer(*context, flags, size, host_ptr);
  if (cl_mem view = add_view(memory, flags, nullptr)) return view;
  throw shadow::CannotPad{"the driver refused a sub-buffer"};
}

/// The driver would compare the size only with the padded block.
bool leaves_svm(cl_mem_flags flags, size_t size, const void* host_ptr) {
  const auto svm = (flags & CL_MEM_USE_HOST_PTR) && size > 0 ? shadow::find_svm(host_ptr) : nullptr;
  if (!svm || !svm->allocation) return false;
  const size_t offset = reinterpret_cast<std::uintptr_t>(host_ptr) - svm->address;
  return shadow::report_here(api::linear_bounds({shadow::Call::name(), "covers", *svm}, offset, size));
}

template <typename CreatePlain>
cl_mem create(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags, size_t size, void* host_ptr,
              cl_int* status, CreatePlain create_plain) {
  const auto context = shadow::find(handle);
  if (leaves_svm(flags, size, host_ptr)) return failure<_cl_mem>(CL_INVALID_BUFFER_SIZE, status);
  const bool is_host_memory = !properties || properties[0] == 0;
  const host_arrays::InitialContents contents{context.get(), flags,
                                              Region::on_host(is_host_memory ? host_ptr : nullptr, size)};
  if (contents.is_refused()) return failure<_cl_mem>(CL_INVALID_HOST_PTR, status);
  if (!context || !is_to_be_padded(flags, size, host_ptr)) return tracked(shadow::with_room(create_plain));
  try {
    cl_mem padded = create_padded(context, properties, flags, size, host_ptr);
    if (status) *status = CL_SUCCESS;
    return padded;
  } catch (const std::exception& reason) {
    cl_mem plain = tracked(shadow::with_room(create_plain));
    if (plain) report::attempt([&] { report::gap(report::Gap::no_red_zones, {.values = {"buffers", reason.what()}}); });
    return plain;
  }
}

cl_mem filled(cl_mem buffer, size_t size, const void* host_ptr) {
  const auto memory = buffer && host_ptr ? shadow::find(buffer) : nullptr;
  if (!memory || (memory->flags & ~(kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags))) return buffer;
  // The host cannot read SVM that is not mapped, nor an extension's device memory.
  const bool may_be_on_device = shadow::find_svm(host_ptr) || !shadow::visibility().tracks_all(shadow::ObjectType::svm);
  if (!(memory->flags & CL_MEM_USE_HOST_PTR) || !may_be_on_device)
    shadow::checks().filled(*memory, {static_cast<const std::byte*>(host_ptr), size});
  return buffer;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, cl_int* status) {
  const auto plain = [&] { return driver().clCreateBuffer(context, flags, size, host_ptr, status); };
  return filled(create(context, nullptr, flags, size, host_ptr, status, plain), size, host_ptr);
}

cl_mem create_buffer_through(Next<cl_mem> next, cl_context context, const cl_mem_properties* properties,
                             cl_mem_flags flags, size_t size, void* host_ptr, cl_int* status) {
  const auto plain = [&] { return next(context, properties, flags, size, host_ptr, status); };
  // With properties, the pointer may be an extension's, which the host cannot read.
  const bool is_host_memory = !properties || properties[0] == 0;
  return filled(create(context, properties, flags, size, host_ptr, status, plain), size,
                is_host_memory ? host_ptr : nullptr);
}

cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                     size_t size, void* host_ptr, cl_int* status) {
  return create_buffer_through({reinterpret_cast<void*>(driver().clCreateBufferWithProperties)}, context, properties,
                               flags, size, host_ptr, status);
}

cl_mem create_buffer_nv(Next<cl_mem> next, cl_context context, cl_mem_flags flags, cl_bitfield own_flags, size_t size,
                        void* host_ptr, cl_int* status) {
  const auto plain = [&] { return next(context, flags, own_flags, size, host_ptr, status); };
  // Its own flags rule out padding as properties do.
  const std::array<cl_mem_properties, 1> as_properties{own_flags};
  return filled(create(context, own_flags ? as_properties.data() : nullptr, flags, size, host_ptr, status, plain), size,
                host_ptr);
}

/// PoCL takes no sub-buffer for the size, and overlooks the size of a sub-buffer's contents.
cl_int set_content_size(Next<> next, cl_mem buffer, cl_mem size_buffer) {
  const auto alias_of = [](const std::shared_ptr<Memory>& memory, cl_mem handle) {
    cl_mem alias = memory && memory->memory_type == MemoryType::buffer && memory->is_view() ? memory->alias() : nullptr;
    return alias ? alias : handle;
  };
  const auto memory = shadow::find(buffer);
  cl_mem used = alias_of(memory, buffer);
  const cl_int status = next(used, alias_of(shadow::find(size_buffer), size_buffer));
  if (status == CL_SUCCESS && used != buffer) memory->state<ContentSized>();
  return status;
}

/// The flags of a sub-buffer, or nothing if it asks for access that its buffer does not allow.
std::optional<cl_mem_flags> inherit(cl_mem_flags parent, cl_mem_flags flags) {
  const cl_mem_flags kernel = flags & kKernelAccessFlags;
  const cl_mem_flags host = flags & kHostAccessFlags;
  const bool widens_kernel = (parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) && kernel && !(parent & kernel);
  const bool widens_host = (parent & kHostAccessFlags) && host && host != CL_MEM_HOST_NO_ACCESS && !(parent & host);
  if (widens_kernel || widens_host || (flags & kHostPointerFlags)) return std::nullopt;
  return flags | (parent & (kHostPointerFlags | (kernel ? 0 : kKernelAccessFlags) | (host ? 0 : kHostAccessFlags)));
}

/// Drivers make no sub-buffer of a sub-buffer, so the program's is cut from the padded parent.
cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* status) {
  const auto parent = shadow::find(handle);
  const auto* region = type == CL_BUFFER_CREATE_TYPE_REGION ? static_cast<const cl_buffer_region*>(info) : nullptr;
  const bool is_buffer = parent && parent->memory_type == MemoryType::buffer;
  if (is_buffer && region && region->size > 0 &&
      shadow::report_here(
          api::linear_bounds({shadow::Call::name(), "covers", *parent}, region->origin, region->size))) {
    return failure<_cl_mem>(CL_INVALID_VALUE, status);
  }
  if (!is_buffer || !parent->allocation) return tracked(driver().clCreateSubBuffer(handle, flags, type, info, status));
  const auto inherited = inherit(parent->flags, flags);
  if (!region || !inherited) return failure<_cl_mem>(CL_INVALID_VALUE, status);

  auto memory = std::make_shared<Memory>(MemoryType::sub_buffer);
  memory->owner = memory->part_of = parent;
  memory->context = parent->context;
  memory->allocation = parent->allocation;
  memory->origin = region->origin;
  memory->size = region->size;
  memory->flags = *inherited;
  cl_mem view = add_view(memory, *inherited, status);
  if (!view) return nullptr;
  memory->allocation->has_sub_buffers = true;
  memory->keeps.reset(driver().clRetainMemObject(handle) == CL_SUCCESS ? handle : nullptr);
  return view;
}

cl_int get_memory_info(cl_mem handle, cl_mem_info name, size_t size, void* value, size_t* size_ret) {
  const auto memory = shadow::find(handle);
  const Answer answer{size, value, size_ret};
  // PoCL knows SVM only by the first address of the block, where the red zone is.
  if (name == CL_MEM_USES_SVM_POINTER && memory && memory->memory_type == MemoryType::buffer &&
      memory->whole().memory_type == MemoryType::svm && memory->origin == 0) {
    return answer.with<cl_bool>(CL_TRUE);
  }
  if (memory && memory->allocation) {
    switch (name) {
      case CL_MEM_FLAGS:
        return answer.with(memory->flags);
      case CL_MEM_HOST_PTR:
        return answer.with<void*>(nullptr);
      case CL_MEM_OFFSET:
        return answer.with(memory->origin);
      case CL_MEM_ASSOCIATED_MEMOBJECT:
        if (!memory->is_view() && !memory->keeps) break;
        return answer.with(memory->keeps.get());
      case CL_MEM_MAP_COUNT: {
        if (!memory->is_view()) break;
        const std::lock_guard lock{memory->mutex};
        return answer.with(static_cast<cl_uint>(memory->mappings.size()));
      }
      case CL_MEM_PROPERTIES:
        if (memory->has_properties) return answer.with(cl_mem_properties{0});
        break;
      default:
        break;
    }
  }
  return driver().clGetMemObjectInfo(handle, name, size, value, size_ret);
}

using Destructor = void(CL_CALLBACK*)(cl_mem, void*);

/// The callback promises that the memory is out of use, and some drivers' commands hold only the parent.
cl_int set_destructor_callback(cl_mem handle, Destructor notify, void* data) {
  struct Callback {
    cl_mem handle;
    Destructor notify;
    void* data;
  };
  const auto memory = shadow::find(handle);
  if (!notify || !memory || !memory->allocation || memory->memory_type != MemoryType::buffer) {
    return driver().clSetMemObjectDestructorCallback(handle, notify, data);
  }
  const Destructor relay = [](cl_mem, void* own) {
    const std::unique_ptr<Callback> callback{static_cast<Callback*>(own)};
    const CallbackScope scope;
    callback->notify(callback->handle, callback->data);
  };
  memory->allocation->keep_from_pool();
  auto* callback = new Callback{handle, notify, data};
  const cl_int status = driver().clSetMemObjectDestructorCallback(memory->allocation->parent(), relay, callback);
  if (status != CL_SUCCESS) delete callback;
  return status;
}

}  // namespace

void keep_buffers_usable_by(std::string_view function, bool has_hook) {
  const auto* found = std::ranges::find(kNeedWholeBuffers, function);
  if (found != kNeedWholeBuffers.end() && !has_hook) needs_whole_buffers = found;
  if (found == kNeedWholeBuffers.begin()) needs_aliases = found;
}

cl_mem source_of_copy(cl_mem handle, Memory* memory) {
  return memory && memory->find_state<ContentSized>() ? memory->alias() : handle;
}

void install_buffers(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateBuffer), create_buffer>(table);
  hook<CLSAN_ENTRY(clCreateBufferWithProperties), create_buffer_with_properties>(table);
  hook_extension<"clCreateBufferWithPropertiesINTEL", create_buffer_through>();
  hook_extension<"clCreateBufferNV", create_buffer_nv>();
  hook_extension<"clImportMemoryARM",
                 create_tracked<cl_mem, cl_context, cl_mem_flags, const void*, void*, size_t, cl_int*>>();
  hook_extension<"clSetContentSizeBufferPoCL", set_content_size>();
  hook<CLSAN_ENTRY(clCreateSubBuffer), create_sub_buffer>(table);
  hook<CLSAN_ENTRY(clCreatePipe)>(table);
  hook<CLSAN_ENTRY(clGetPipeInfo)>(table);
  hook_retain<CLSAN_ENTRY(clRetainMemObject), cl_mem>(table);
  hook_release<CLSAN_ENTRY(clReleaseMemObject), cl_mem>(table);
  hook<CLSAN_ENTRY(clGetMemObjectInfo), get_memory_info>(table);
  hook<CLSAN_ENTRY(clSetMemObjectDestructorCallback), set_destructor_callback>(table);
}

}  // namespace clsan::interceptors
