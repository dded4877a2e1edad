#include "capture/replay/device_memory.h"

#include <clsan.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "capture/format/opencl.h"

namespace clsan::capture {
namespace {

constexpr std::array<size_t, 3> kFirstPixel{};

template <typename Value>
Value device_info(const Session& session, cl_device_info name) {
  return query<Value>(clGetDeviceInfo, session.device.handle, name);
}

/// Tells deep mode of the bytes that nothing had written, of those from `origin` that the memory has.
void mark_unwritten(const void* memory, const Block& block, std::uint64_t origin, std::uint64_t size) {
  // The layer clears each run with a command of its own.
  constexpr size_t kMostRuns = 65536;
  auto runs = clsan_is_attached() ? block.unwritten() : decltype(block.unwritten()){};
  if (runs.size() > kMostRuns) {
    std::cerr << fmt::format("clsan: of the unwritten bytes in {}, only the first {} runs count as unwritten\n",
                             block.data.path, kMostRuns);
    runs.resize(kMostRuns);
  }
  for (const auto& [offset, length] : runs) {
    const std::uint64_t begin = std::max(offset, origin);
    const std::uint64_t end = std::min(offset + length, origin + size);
    if (begin < end) clsan_mark_unwritten(memory, begin - origin, end - begin);
  }
}

bool overlap(const Object& one, const Object& other) {
  return &one != &other && one.block == other.block && one.origin < other.origin + other.size &&
         other.origin < one.origin + one.size;
}

}  // namespace

DeviceMemory::DeviceMemory(const Session& session, const Capture& capture)
    : session_(session), capture_(capture), blocks_(capture.blocks.size()) {
  const auto for_each_block = [&](Block::Kind kind, void (DeviceMemory::*step)(std::size_t)) {
    for (std::size_t index = 0; index < capture.blocks.size(); ++index) {
      if (capture.blocks[index].kind == kind) (this->*step)(index);
    }
  };
  const auto largest = device_info<cl_ulong>(session, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  for (const Block& block : capture.blocks) {
    if (block.size > largest)
      throw Error(fmt::format("a block has {} bytes, and the device allocates at most {}", block.size, largest));
  }
  for_each_block(Block::Kind::svm, &DeviceMemory::allocate_svm);
  for_each_block(Block::Kind::svm, &DeviceMemory::fill_svm);
  for_each_block(Block::Kind::buffer, &DeviceMemory::create_buffer);
  for (const Object& object : capture.objects) {
    buffers_.push_back(capture.blocks[object.block].kind == Block::Kind::pixels ? nullptr : buffer_for(object));
    objects_.push_back(object.image ? image_for(object) : buffers_.back());
  }
}

void DeviceMemory::allocate_svm(std::size_t index) {
  const Block& block = capture_.blocks[index];
  const auto abilities = device_info<cl_device_svm_capabilities>(session_, CL_DEVICE_SVM_CAPABILITIES);
  if (abilities == 0) throw Error("the launch uses shared virtual memory, which the device lacks");
  const bool is_fine = block.is_fine_grained && (abilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
  void* pointer = blocks_[index] = clSVMAlloc(
      session_.context, flags_for(block.access) | (is_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0), block.size, 0);
  if (!pointer) throw Error(fmt::format("clSVMAlloc failed for {} bytes", block.size));
  relocation_.add(static_cast<std::uint64_t>(block.address), block.size, reinterpret_cast<std::uintptr_t>(pointer));
  if (!block.is_freed) handles_.at_end([context = session_.context, pointer] { clSVMFree(context, pointer); });
}

void DeviceMemory::fill_svm(std::size_t index) {
  const Block& block = capture_.blocks[index];
  if (block.is_freed) return clSVMFree(session_.context, std::exchange(blocks_[index], nullptr));
  std::string bytes = block.data.bytes;
  relocate(bytes, relocation_);
  check_status(
      clEnqueueSVMMemcpy(session_.queue, CL_TRUE, blocks_[index], bytes.data(), bytes.size(), 0, nullptr, nullptr),
      "clEnqueueSVMMemcpy");
  mark_unwritten(blocks_[index], block, 0, block.size);
}

void DeviceMemory::create_buffer(std::size_t index) {
  blocks_[index] = buffer_with(capture_.blocks[index], 0, capture_.blocks[index].size);
}

cl_mem DeviceMemory::buffer_with(const Block& block, std::uint64_t origin, std::uint64_t size) {
  constexpr std::size_t kPage = 4096;
  std::string bytes = block.data.bytes;
  relocate(bytes, relocation_);
  bytes.insert(0, block.data_offset, '\0');
  bytes.resize(block.size);
  char* host = &bytes[origin];
  if (block.page_offset) {
    // The pages to spare take a kernel's overrun, as the rest of the program's heap did.
    auto* pages = static_cast<char*>(std::aligned_alloc(kPage, (size / kPage + 4) * kPage));
    if (!pages) throw std::bad_alloc{};
    handles_.at_end([pages] { std::free(pages); });
    host = static_cast<char*>(std::memcpy(pages + kPage + *block.page_offset, host, size));
  }
  const cl_mem_flags flags = flags_for(block.access) | (block.page_offset ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR);
  cl_mem buffer =
      handles_.make("clCreateBuffer", clReleaseMemObject, clCreateBuffer, session_.context, flags, size, host);
  mark_unwritten(buffer, block, origin, size);
  return buffer;
}

cl_mem DeviceMemory::buffer_for(const Object& object) {
  const Block& block = capture_.blocks[object.block];
  if (block.kind == Block::Kind::svm) {
    return handles_.make("clCreateBuffer", clReleaseMemObject, clCreateBuffer, session_.context,
                         flags_for(object.access) | CL_MEM_USE_HOST_PTR, object.size,
                         static_cast<char*>(blocks_[object.block]) + object.origin);
  }
  auto* parent = static_cast<cl_mem>(blocks_[object.block]);
  if (!object.is_sub_buffer) return parent;
  cl_buffer_region region{object.origin, object.size};
  // This device may need more alignment than the captured one. PoCL starts an image at its buffer's parent.
  const size_t alignment = std::max(device_info<cl_uint>(session_, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
  const auto shares_bytes = [&](const Object& other) { return overlap(object, other); };
  if ((object.image || object.origin % alignment != 0) && std::ranges::none_of(capture_.objects, shares_bytes)) {
    parent = buffer_with(block, std::exchange(region.origin, 0), object.size);
    if (object.image) return parent;
  }
  return handles_.make("clCreateSubBuffer", clReleaseMemObject, clCreateSubBuffer, parent, flags_for(object.access),
                       CL_BUFFER_CREATE_TYPE_REGION, &region);
}

cl_mem DeviceMemory::image_for(const Object& object) {
  const Image& image = *object.image;
  const cl_image_format format{image.channel_order, image.channel_type};
  cl_image_desc description{image.type, image.width, image.height, image.depth, image.array_size};
  description.buffer = buffers_.back();
  if (description.buffer && image.type == CL_MEM_OBJECT_IMAGE2D) description.image_row_pitch = image.row_pitch;
  char* pixels = description.buffer ? nullptr : const_cast<char*>(capture_.blocks[object.block].data.bytes.data());
  return handles_.make("clCreateImage", clReleaseMemObject, clCreateImage, session_.context,
                       flags_for(object.access) | (pixels ? CL_MEM_COPY_HOST_PTR : 0), &format, &description, pixels);
}

cl_int DeviceMemory::set_argument(cl_kernel kernel, cl_uint index, const Argument& argument) {
  switch (argument.kind) {
    case Argument::Kind::unset:
      return CL_SUCCESS;
    case Argument::Kind::value: {
      std::string bytes = argument.value.bytes;
      relocate(bytes, relocation_);
      return clSetKernelArg(kernel, index, bytes.size(), bytes.data());
    }
    case Argument::Kind::local:
      return clSetKernelArg(kernel, index, argument.size, nullptr);
    case Argument::Kind::null:
      return clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr);
    case Argument::Kind::object:
      return clSetKernelArg(kernel, index, sizeof(cl_mem), &objects_[argument.object]);
    case Argument::Kind::pointer:
      return clSetKernelArgSVMPointer(
          kernel, index,
          reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(blocks_[argument.block]) + argument.offset));
    case Argument::Kind::sampler:
      break;
  }
  const auto [normalized, addressing, filter] = *argument.sampler;
  cl_sampler sampler = handles_.make("clCreateSampler", clReleaseSampler, clCreateSampler, session_.context, normalized,
                                     addressing, filter);
  return clSetKernelArg(kernel, index, sizeof sampler, &sampler);
}

void DeviceMemory::bind(cl_kernel kernel) {
  const auto count = query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  if (count != capture_.arguments.size()) {
    throw Error(
        fmt::format("the kernel takes {} arguments, and the manifest has {}", count, capture_.arguments.size()));
  }
  for (cl_uint index = 0; index < count; ++index) {
    const Argument& argument = capture_.arguments[index];
    check_status(set_argument(kernel, index, argument), fmt::format("setting argument {}", index));
    if (argument.view) clsan_set_view(kernel, index, argument.view->offset, argument.view->size);
  }
  std::vector<void*> pointers;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    if (capture_.blocks[index].kind == Block::Kind::svm && blocks_[index]) pointers.push_back(blocks_[index]);
  }
  // A driver that refuses this has no need of it.
  if (!pointers.empty())
    clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size() * sizeof(void*), pointers.data());
}

Contents DeviceMemory::download() const {
  Contents contents;
  Relocation back;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const Block& block = capture_.blocks[index];
    std::string& bytes = contents.emplace_back(block.data.bytes);
    if (block.kind != Block::Kind::svm || block.is_freed) continue;
    back.add(reinterpret_cast<std::uintptr_t>(blocks_[index]), block.size, static_cast<std::uint64_t>(block.address));
    check_status(
        clEnqueueSVMMemcpy(session_.queue, CL_TRUE, bytes.data(), blocks_[index], bytes.size(), 0, nullptr, nullptr),
        "clEnqueueSVMMemcpy");
  }
  for (std::size_t index = 0; index < objects_.size(); ++index) {
    const Object& object = capture_.objects[index];
    char* to = &contents[object.block][object.origin - capture_.blocks[object.block].data_offset];
    check_status(buffers_[index] ? clEnqueueReadBuffer(session_.queue, buffers_[index], CL_TRUE, 0, object.size, to, 0,
                                                       nullptr, nullptr)
                                 : clEnqueueReadImage(session_.queue, objects_[index], CL_TRUE, kFirstPixel.data(),
                                                      object.image->region().data(), 0, 0, to, 0, nullptr, nullptr),
                 "reading the results");
  }
  for (std::string& bytes : contents) relocate(bytes, back);
  return contents;
}

}  // namespace clsan::capture
