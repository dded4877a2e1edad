#include "capture/record/inputs.h"

#include <fmt/format.h>

#include <set>

#include "capture/format/opencl.h"
#include "capture/format/pointers.h"
#include "capture/record/downloads.h"
#include "capture/record/elements.h"
#include "capture/record/store.h"
#include "checks/twins/shadow_memory/init_bits.h"
#include "driver/image_format.h"
#include "shadow/allocation_list.h"
#include "shadow/describe.h"
#include "shadow/objects.h"

namespace clsan::capture {
namespace {

using shadow::Memory;
using shadow::MemoryType;

Image shape_of(const Memory& image) {
  auto* handle = static_cast<cl_mem>(image.handle);
  const auto ask = [&](cl_image_info name) { return query<size_t>(driver().clGetImageInfo, handle, name); };
  const auto format = query<cl_image_format>(driver().clGetImageInfo, handle, CL_IMAGE_FORMAT);
  if (image.has_mip_levels() || pixel_size(format) == 0)
    throw Error("it takes an image with mip levels or a rare format");
  return {.type = query<cl_mem_object_type>(driver().clGetMemObjectInfo, handle, CL_MEM_TYPE),
          .channel_order = format.image_channel_order,
          .channel_type = format.image_channel_data_type,
          .width = ask(CL_IMAGE_WIDTH),
          .height = ask(CL_IMAGE_HEIGHT),
          .depth = ask(CL_IMAGE_DEPTH),
          .array_size = ask(CL_IMAGE_ARRAY_SIZE),
          .row_pitch = image.root().is_image() ? 0 : ask(CL_IMAGE_ROW_PITCH)};
}

Sampler settings_of(const shadow::Object& sampler) {
  const auto ask = [&](cl_sampler_info name) {
    return query<cl_uint>(driver().clGetSamplerInfo, static_cast<cl_sampler>(sampler.handle), name);
  };
  return {ask(CL_SAMPLER_NORMALIZED_COORDS) != 0, ask(CL_SAMPLER_ADDRESSING_MODE), ask(CL_SAMPLER_FILTER_MODE)};
}

/// The buffer whose bytes an image shows, or else the memory itself.
const Memory* holder_of(const Memory* memory) {
  if (!memory->is_image() || memory->root().is_image()) return memory;
  return holder_of(static_cast<const Memory*>(memory->owner.get()));
}

std::shared_ptr<compiler::Analysis> source_of(const shadow::Kernel& kernel, const Device& device) {
  auto analysis = kernel.program->analysis(device.handle);
  if (!analysis) throw Error("its source is unknown, as it came as a binary or a built-in kernel");
  if (!analysis->wait().facts) throw Error("its source was not analysed, so the files that it includes are unknown");
  return analysis;
}

class InputCopier {
 public:
  InputCopier(shadow::Command& command, LaunchCopy& copy)
      : context_(*command.queue->context), copy_(copy), capture_(copy.capture), downloads_(command, copy) {}

  void copy(const shadow::Kernel& kernel) {
    const shadow::Arguments& arguments = *kernel.arguments;
    for (std::uint32_t index = 0; index < arguments.list.size(); ++index)
      capture_.arguments.push_back(argument_at(*kernel.signature, index, arguments.list[index]));
    for (const shadow::Argument& declared : arguments.indirect) {
      if (declared.memory() && declared.memory()->alive()) block_of(*declared.memory());
    }
    list_allocations();
    for (const Argument& argument : capture_.arguments) follow_pointers_in(argument.value.bytes);

    // Each round copies what the pointers in the last one lead to.
    for (size_t scanned = 0; scanned < capture_.blocks.size();) {
      const size_t copied = capture_.blocks.size();
      start_copies(scanned);
      if (!downloads_.await(may_wait(context_))) return copy_all_allocations(*kernel.signature);
      for (; scanned < copied; ++scanned) follow_pointers_in(capture_.blocks[scanned].data.bytes);
    }
  }

 private:
  /// What a block is a copy of.
  struct Original {
    const Memory* whole;
    std::set<const Memory*> parts;  ///< That the launch was given, of a buffer.
    SharedBuffer bitmap;
  };

  Argument argument_at(const shadow::Signature& signature, std::uint32_t index, const shadow::Argument& given) {
    using Given = shadow::Argument::Kind;
    const shadow::Parameter& parameter = signature.parameters[index];
    const auto refuse = [&](std::string_view why) {
      throw Error(fmt::format("{} {}", shadow::argument_label(signature, index), why));
    };
    if (given.kind == Given::unseen) refuse("was set through an extension that clsan does not know");
    if (parameter.kind == shadow::Parameter::Kind::pipe) refuse("is a pipe");
    if (parameter.type == "queue_t") refuse("is a device queue");
    if (given.kind >= Given::object && (!given.object || !given.object->alive()))
      refuse("leads to memory that clsan does not know, or that was freed");

    Argument argument = argument_for(parameter);
    const Memory* memory = given.memory();
    if (given.kind == Given::value) {
      argument.kind = Argument::Kind::value;
      argument.value = {given.bytes};
    } else if (given.kind == Given::local) {
      argument.kind = Argument::Kind::local;
      argument.size = given.size;
    } else if (given.kind == Given::null) {
      argument.kind = Argument::Kind::null;
    } else if (given.kind == Given::pointer) {
      argument.kind = Argument::Kind::pointer;
      argument.block = block_of(*memory);
      argument.offset = static_cast<std::int64_t>(given.offset);
    } else if (memory) {
      argument.kind = Argument::Kind::object;
      argument.object = object_of(*memory);
      if (const auto& image = capture_.objects[argument.object].image) {
        describe_pixels(*image, argument);
        argument.may_write =
            !parameter.facts || parameter.facts->image_access != compiler::ParameterFacts::ImageAccess::read_only;
      }
    } else if (given.object) {
      argument.kind = Argument::Kind::sampler;
      argument.sampler = settings_of(*given.object);
    }
    if (memory && given.range) argument.view = {given.usable().begin - argument.offset, given.usable().size()};
    return argument;
  }

  size_t object_of(const Memory& memory) {
    const auto [known, is_new] = objects_.try_emplace(&memory, capture_.objects.size());
    if (!is_new) return known->second;
    const Memory& holder = *holder_of(&memory);
    Object object{.block = block_of(holder.whole()),
                  .origin = holder.origin,
                  .size = holder.size,
                  .access = access_in(memory.flags),
                  .is_sub_buffer = holder.memory_type == MemoryType::sub_buffer};
    if (memory.is_image()) object.image = shape_of(memory);
    Block& block = capture_.blocks[object.block];
    if (block.kind == Block::Kind::pixels) {
      const auto [width, rows, slices] = memory.pixels;
      block.data_size = block.size = object.size =
          pixel_size({object.image->channel_order, object.image->channel_type}) * width * rows * slices;
    } else if (block.kind == Block::Kind::buffer) {
      // Other queues may be using the rest of the buffer, so only the launch's own parts are read.
      const bool is_first = originals_[object.block].parts.empty();
      const size_t end = std::max<size_t>(block.data_offset + block.data_size, holder.origin + holder.size);
      block.data_offset = std::min<size_t>(is_first ? SIZE_MAX : block.data_offset, holder.origin / 8 * 8);
      block.data_size = end - block.data_offset;
      originals_[object.block].parts.insert(&holder);
    }
    capture_.objects.push_back(object);
    return known->second;
  }

  size_t block_of(const Memory& whole, bool is_freed = false) {
    const auto [known, is_new] = blocks_.try_emplace(&whole, capture_.blocks.size());
    if (!is_new) return known->second;
    originals_.push_back({&whole});
    Block& block = capture_.blocks.emplace_back(Block{.size = whole.size, .access = access_in(whole.flags)});
    if (whole.is_image()) {
      block.kind = Block::Kind::pixels;
    } else if (whole.memory_type == MemoryType::svm) {
      block.kind = Block::Kind::svm;
      block.address = Address{whole.address};
      block.is_fine_grained = whole.is_fine_grained();
      block.is_freed = is_freed;
      block.data_size = is_freed ? 0 : whole.size;
    } else if (whole.flags & CL_MEM_USE_HOST_PTR) {
      block.page_offset =
          query<std::uintptr_t>(driver().clGetMemObjectInfo, static_cast<cl_mem>(whole.handle), CL_MEM_HOST_PTR) %
          shadow::kPage;
    }
    return known->second;
  }

  void list_allocations() {
    auto* list = context_.find_state<shadow::AllocationList>();
    if (!list) return;
    list->read([&](const shadow::AllocationList::Entries& entries, std::uint64_t /*version*/) {
      for (const auto& [address, entry] : entries) allocations_.push_back(entry);
    });
    for (const auto& entry : allocations_) finder_.add(entry.memory->address, entry.memory->size, &entry);
  }

  void borrow(const shadow::AllocationList::Entry& entry) {
    if (blocks_.contains(entry.memory.get())) return;
    block_of(*entry.memory, entry.is_freed);
    copy_.borrowed.push_back(entry.padded);
  }

  void follow_pointers_in(std::string_view bytes) {
    finder_.find(bytes, [&](size_t, const shadow::AllocationList::Entry* entry, size_t) { borrow(*entry); });
  }

  /// For when the pointers cannot be looked at yet. A kernel that can be proven follows none.
  void copy_all_allocations(const shadow::Signature& signature) {
    if (signature.is_provable()) return;
    const size_t copied = capture_.blocks.size();
    for (const auto& entry : allocations_) {
      if (entry.padded) borrow(entry);
    }
    start_copies(copied);
  }

  void start_copies(size_t first) {
    size_t bytes = 0;
    for (size_t index = first; index < capture_.blocks.size(); ++index) {
      const size_t size = capture_.blocks[index].data_size;
      Original& original = originals_[index];
      if (size > 0) original.bitmap = twins::bitmap_of(*original.whole);
      bytes += size + (original.bitmap ? (size + 7) / 8 : 0);
    }
    make_room(copy_, bytes, context_);
    for (size_t index = first; index < capture_.blocks.size(); ++index) {
      if (!capture_.blocks[index].is_freed) start_copy(index);
    }
  }

  void start_copy(size_t index) {
    Block& block = capture_.blocks[index];
    const auto& [whole, parts, bitmap] = originals_[index];
    block.data = {fmt::format("block{}.bin", index), std::string(block.data_size, '\0')};
    char* const data = block.data.bytes.data();
    if (block.kind == Block::Kind::pixels) return downloads_.read_image(*whole, block.size, data);
    if (block.kind == Block::Kind::svm) downloads_.read(*whole, data);
    for (const Memory* part : parts) downloads_.read(*part, data + (part->origin - block.data_offset));
    if (bitmap) {
      block.written = {fmt::format("block{}-written.bin", index), std::string((block.data_size + 7) / 8, '\0')};
      downloads_.read_buffer(bitmap.get(), block.data_offset / 8, block.written.bytes.size(),
                             block.written.bytes.data());
    }
  }

  const shadow::Context& context_;
  LaunchCopy& copy_;
  Capture& capture_;
  Downloads downloads_;
  std::map<const Memory*, size_t> objects_;
  std::map<const Memory*, size_t> blocks_;
  std::vector<Original> originals_;  ///< One for each block.
  std::vector<shadow::AllocationList::Entry> allocations_;
  PointerFinder<const shadow::AllocationList::Entry*> finder_;
};

}  // namespace

void copy_inputs(shadow::Command& command, const shadow::Kernel& kernel, LaunchCopy& copy) {
  const shadow::Signature& signature = *kernel.signature;
  const shadow::Geometry& geometry = copy.geometry;
  const Device& device = command.queue->device;
  copy.analysis = source_of(kernel, device);
  if (signature.has_state) throw Error("it uses program-scope variables, whose values the host cannot read");
  if (shadow::visibility().unseen_arguments) throw Error("an extension that clsan does not know may set its arguments");
  if (geometry.dimensions < 1 || geometry.dimensions > 3 || !geometry.has_global) throw Error("it has no valid sizes");

  const auto used = [&](const shadow::Triple& sizes) {
    return std::vector(sizes.begin(), sizes.begin() + geometry.dimensions);
  };
  Capture& capture = copy.capture;
  capture.kernel = signature.name;
  capture.launch = copy.number;
  capture.mode = config::name(config::current().mode);
  capture.device = identity_of(device.handle, driver().clGetDeviceInfo, driver().clGetPlatformInfo);
  capture.global_size = used(geometry.global);
  if (geometry.offset != shadow::Triple{}) capture.global_offset = used(geometry.offset);
  if (geometry.has_local) capture.local_size = used(geometry.local);
  if (const compiler::KernelFacts* facts = signature.facts) {
    capture.symbol = facts->symbol;
    capture.depends_on_order = facts->depends_on_order;
    capture.approximates = facts->approximates;
    capture.rounds_floats = facts->rounds_floats;
  }
  InputCopier{command, copy}.copy(kernel);
}

}  // namespace clsan::capture
