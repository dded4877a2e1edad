// The functions of clsan.h that concern names, pools, views and arrays.

#include "checks/host_arrays/check.h"
#include "checks/host_data/array_type.h"
#include "layer/calls.h"
#include "layer/process.h"
#include "shadow/allocation_list.h"
#include "shadow/check.h"
#include "shadow/describe.h"
#include "shadow/objects.h"
#include "shadow/tolerated_views.h"

using namespace clsan;
using layer::BadCall;
using shadow::PooledBlock;
using shadow::Span;

namespace {

/// A place in a buffer or an SVM allocation.
struct Place {
  std::shared_ptr<shadow::Memory> memory;
  std::int64_t offset = 0;
};

Place place_of(const void* handle_or_pointer) {
  auto buffer =
      std::static_pointer_cast<shadow::Memory>(shadow::look_up(shadow::ObjectType::memory, handle_or_pointer));
  if (buffer && buffer->alive()) return {std::move(buffer)};
  if (auto svm = shadow::find_svm(handle_or_pointer)) {
    const auto offset = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(handle_or_pointer) - svm->address);
    return {std::move(svm), offset};
  }
  if (buffer || shadow::look_up_svm(handle_or_pointer)) throw BadCall{"its memory has been released"};
  throw BadCall{"it was given neither a cl_mem nor a pointer into SVM that clsan knows"};
}

/// The bytes of the place's memory that lie `offset` after it.
Span bytes_at(const Place& place, std::int64_t offset, size_t size) {
  const shadow::Memory& memory = *place.memory;
  if (memory.is_image() || memory.memory_type == shadow::MemoryType::pipe)
    throw BadCall{"images and pipes have no ranges"};
  const size_t begin = static_cast<size_t>(place.offset) + static_cast<size_t>(offset);
  if (begin > memory.size || (size != CLSAN_TO_END && size > memory.size - begin)) {
    throw BadCall{fmt::format(
        "{} from byte {} do not lie in the {} of {}", size == CLSAN_TO_END ? "the bytes" : counted(size, "byte"),
        static_cast<std::int64_t>(begin), shadow::noun_and_name(memory), counted(memory.size, "byte"))};
  }
  return {static_cast<std::int64_t>(begin),
          static_cast<std::int64_t>(size == CLSAN_TO_END ? memory.size : begin + size)};
}

/// Where the loader has not attached the layer, no handle is known, and that is no fault of the program's.
template <typename Work>
int answer_if_attached(const char* name, Work work) {
  return layer::answer_call(name, [&] {
    if (!layer::has_started()) return 0;
    work();
    return 1;
  });
}

/// Throws unless the argument is set to memory.
std::shared_ptr<shadow::Kernel> kernel_with_memory_at(const void* handle, unsigned index) {
  auto kernel = std::static_pointer_cast<shadow::Kernel>(shadow::look_up(shadow::ObjectType::kernel, handle));
  if (!kernel || !kernel->alive()) throw BadCall{"it was given no live cl_kernel that clsan knows"};
  const auto& arguments = kernel->arguments->list;
  if (index >= arguments.size() || !arguments[index].memory()) {
    throw BadCall{fmt::format("{} of kernel {} is not set to a buffer or to SVM that clsan knows",
                              shadow::argument_label(*kernel->signature, index), kernel->signature->name)};
  }
  return kernel;
}

/// Call it after each change to a block's ranges.
void update_allocation_list(const shadow::Memory& whole) {
  if (whole.type == shadow::ObjectType::svm) shadow::AllocationList::of(*whole.context).note_marks(whole);
}

/// Calls `apply` with the whole, and the range in that.
template <typename Apply>
int mark(const char* name, const void* memory, size_t offset, size_t size, Apply apply) {
  return answer_if_attached(name, [&] {
    const Place place = place_of(memory);
    const Span span = bytes_at(place, static_cast<std::int64_t>(offset), size);
    const auto origin = static_cast<std::int64_t>(place.memory->origin);
    apply(place.memory->whole(), Span{origin + span.begin, origin + span.end});
  });
}

}  // namespace

int clsan_name_memory(const void* memory, const char* name) {
  return answer_if_attached(__func__, [&] {
    constexpr size_t kLongestName = 200;
    const auto [named, offset] = place_of(memory);
    std::string text{std::string_view{name ? name : ""}.substr(0, kLongestName)};
    if (PooledBlock* block = PooledBlock::of(*named)) {
      const bool is_pointer = named->type == shadow::ObjectType::svm;
      const auto found = is_pointer ? block->find(offset) : block->find(shadow::span_of(*named));
      if (found && found->range.is_live() && !found->are_several) {
        block->rename(found->range.span.begin, std::move(text));
        return update_allocation_list(named->whole());
      }
    }
    shadow::set_name(*named, std::move(text));
  });
}

int clsan_mark_live(const void* memory, size_t offset, size_t size) {
  return mark(__func__, memory, offset, size, [](const shadow::Memory& whole, Span span) {
    shadow::has_pools = true;
    whole.state<PooledBlock>().mark_live(span, report::Stack::capture());
    update_allocation_list(whole);
  });
}

int clsan_mark_free(const void* memory, size_t offset, size_t size) {
  return mark(__func__, memory, offset, size, [](const shadow::Memory& whole, Span span) {
    shadow::has_pools = true;
    whole.state<PooledBlock>(shadow::span_of(whole)).mark_free(span, report::Stack::capture());
    update_allocation_list(whole);
  });
}

int clsan_mark_unwritten(const void* memory, size_t offset, size_t size) {
  return mark(__func__, memory, offset, size, [](shadow::Memory& whole, Span span) {
    if (span.begin < span.end) shadow::checks().discarded(whole, span);
  });
}

int clsan_set_view(const void* kernel, unsigned index, ptrdiff_t offset, size_t size) {
  return answer_if_attached(__func__, [&] {
    const auto record = kernel_with_memory_at(kernel, index);
    const shadow::Argument& argument = record->arguments->list[index];
    const Place place{std::static_pointer_cast<shadow::Memory>(argument.object),
                      static_cast<std::int64_t>(argument.offset)};
    const Span view = bytes_at(place, offset, size);
    record->edit_arguments().list[index].range = std::make_shared<const shadow::UsableRange>(view, view);
  });
}

int clsan_tolerate_views() {
  shadow::tolerate_views();
  return 1;
}

int clsan_set_element_type(const void* kernel, unsigned index, const char* type) {
  return answer_if_attached(__func__, [&] {
    const auto record = kernel_with_memory_at(kernel, index);
    const auto number = shadow::Number::named(type ? type : "");
    if (!number) throw BadCall{"it was given no scalar or vector type of OpenCL C"};
    host_data::note_array_type(*record, index, *number);
  });
}

int clsan_set_host_array(const void* pointer, size_t size) {
  host_arrays::set_array(pointer, pointer ? size : 0);
  return 1;
}
