#include "shadow/allocation.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "driver/callback.h"
#include "report/reporter.h"

namespace clsan::shadow {
namespace {

constexpr std::size_t kLargestType = sizeof(cl_long16);
constexpr std::size_t kSmall = std::size_t{64} * 1024;

size_t base_alignment_of(const Context& context) {
  return std::ranges::max_element(context.devices, {}, &Device::base_alignment)->base_alignment;
}

RedZones zones_for(const Context& context, size_t size, size_t alignment) {
  if (config::current().redzone == 0) throw CannotPad{"the redzone option is 0"};
  if (in_callback && !context.on_host) throw CannotPad{"painting them would mean a wait inside a callback"};
  alignment = std::max({alignment, kPage, base_alignment_of(context)});
  const RedZones zones = RedZones::around(size, (config::current().redzone + alignment - 1) / alignment * alignment);
  for (const Device& device : context.devices) {
    if (size > device.max_allocation || zones.total() > device.max_allocation) {
      throw CannotPad{"the device's largest allocation leaves no room for them"};
    }
  }
  return zones;
}

void require(bool succeeded) {
  if (!succeeded) throw CannotPad{"the driver refused the padded allocation"};
}

/// An image made from a view would show the red zone. An alias cures that only where the device works in host memory.
bool needs_alias_for_images(const Context& context) {
  if (!context.devices[0].quirks.images_start_at_parent) return false;
  if (std::ranges::all_of(context.devices, &Device::is_cpu)) return true;
  throw CannotPad{"this version of the driver would show them in images that are made from buffers"};
}

}  // namespace

SharedBuffer buffer_over(ContextResources& resources, cl_mem_flags flags, const std::shared_ptr<std::byte>& block,
                         size_t from, size_t size) {
  using Share = std::shared_ptr<std::byte>;
  auto share = std::make_unique<Share>(block);
  SharedBuffer buffer = resources.hide(
      driver().clCreateBuffer(resources.context(), flags | CL_MEM_USE_HOST_PTR, size, block.get() + from, nullptr));
  const auto drop = [](cl_mem, void* data) { delete static_cast<Share*>(data); };
  if (!buffer || driver().clSetMemObjectDestructorCallback(buffer.get(), drop, share.get()) != CL_SUCCESS) return {};
  std::ignore = share.release();
  return buffer;
}

std::shared_ptr<std::byte> allocate_host_block(std::size_t bytes, std::size_t alignment) {
  // An aligned operator new leaves splinters that slow down every later malloc in the process.
  std::size_t room = bytes + alignment - 1;
  auto whole = std::make_shared_for_overwrite<std::byte[]>(room);
  void* start = whole.get();
  return {std::move(whole), static_cast<std::byte*>(std::align(alignment, bytes, start, room))};
}

template <typename Write>
void Allocation::write_zones(Write write) const {
  for (const auto& [from, to] : {std::pair{size_t{0}, zones.width}, std::pair{zones.end(), zones.total()}}) {
    std::vector<std::byte> canary(to - from);
    zones.canary(from, to, canary.data());
    require(write(from, canary.data(), canary.size()) == CL_SUCCESS);
  }
}

std::shared_ptr<std::byte> Allocation::painted_block(const void* contents, size_t alignment) const {
  auto block = allocate_host_block(zones.total(), alignment);
  zones.paint(block.get());
  if (contents) {
    std::memcpy(block.get() + zones.width, contents, zones.size);
  } else if (zones.size <= kSmall) {
    // New memory is undefined, but it should not show the program an old block's canary.
    std::memset(block.get() + zones.width, 0, zones.size);
  }
  return block;
}

// The zones go through a queue and not CL_MEM_COPY_HOST_PTR, which NVIDIA uploads only when the parent is first used:
// at the first scan, over the damage. Nor can they wait for a first use: NVIDIA copies a released sub-buffer back to
// the host if its parent has never been on the device, which takes 50 ms for 64 MiB.
void Allocation::fill_parent(const void* contents) {
  if (zones.size <= kSmall) {
    require(write_parent(0, painted_block(contents, kPage).get(), zones.total()) == CL_SUCCESS);
    return finish_writing();
  }
  require(!contents || write_parent(zones.width, contents, zones.size) == CL_SUCCESS);
  write_zones(std::bind_front(&Allocation::write_parent, this));
  finish_writing();
}

cl_int Allocation::write_parent(size_t offset, const void* bytes, size_t size) const {
  cl_command_queue queue = resources_->queue();
  require(queue != nullptr);
  return with_room([&] {
    return driver().clEnqueueWriteBuffer(queue, parent(), CL_TRUE, offset, size, bytes, 0, nullptr, nullptr);
  });
}

// A blocking write may return before other queues can see it.
void Allocation::finish_writing() const { require(driver().clFinish(resources_->queue()) == CL_SUCCESS); }

std::shared_ptr<Allocation> Allocation::buffer(const Context& context, cl_mem_flags flags, size_t size,
                                               const void* contents) {
  auto allocation = std::make_shared<Allocation>();
  allocation->zones = zones_for(context, size, 0);
  allocation->resources_ = context.resources;
  if (!context.on_host && !needs_alias_for_images(context)) {
    allocation->make_parent_on_device(context, flags & CL_MEM_ALLOC_HOST_PTR, contents);
    return allocation;
  }
  // Starting on a page would cost a small buffer a third page.
  const size_t alignment = context.on_host && size < kPage ? std::max(base_alignment_of(context), kLargestType) : kPage;
  allocation->host_block_ = allocation->painted_block(contents, alignment);
  allocation->parent_ =
      buffer_over(*context.resources, CL_MEM_READ_WRITE, allocation->host_block_, 0, allocation->zones.total());
  require(allocation->parent_ != nullptr);
  return allocation;
}

void Allocation::make_parent_on_device(const Context& context, cl_mem_flags flags, const void* contents) {
  const auto ticket = flags == 0 ? parent_pool().ticket_for(context, zones.total()) : std::nullopt;
  if (auto reused = ticket ? parent_pool().take(*ticket, zones.size) : std::nullopt) {
    parent_ = std::move(reused->buffer);
    zones = reused->zones;
    is_reused = true;
    spare_bitmap = std::move(reused->bitmap);
    if (contents) {
      require(write_parent(zones.width, contents, zones.size) == CL_SUCCESS);
      finish_writing();
    }
  } else {
    parent_ = with_room([&] { return resources_->create_buffer(zones.total(), flags); });
    require(parent_ != nullptr);
    fill_parent(contents);
  }
  ticket_ = ticket;
}

std::shared_ptr<Allocation> Allocation::svm(const Context& context, cl_svm_mem_flags flags, size_t size,
                                            cl_uint alignment) {
  auto allocation = std::make_shared<Allocation>();
  const RedZones& zones = allocation->zones = zones_for(context, size, alignment);
  allocation->resources_ = context.resources;
  // The scan reads and repairs the zones whatever the program's kernels may do.
  flags = (flags & ~cl_svm_mem_flags{CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY}) | CL_MEM_READ_WRITE;
  if (alignment != 0) alignment = std::max<cl_uint>(alignment, kLargestType);
  allocation->svm_ = static_cast<std::byte*>(
      with_room([&] { return driver().clSVMAlloc(context.resources->context(), flags, zones.total(), alignment); }));
  allocation->paint_svm(context.on_host);
  return allocation;
}

std::shared_ptr<Allocation> Allocation::usm(const Context& context, const UsmSource& source, size_t size,
                                            cl_uint alignment) {
  if (!source.free) throw CannotPad{"the driver has no function to free them"};
  // clsan's own queue is on the first device.
  if (!source.is_host_accessible && !context.on_host && context.devices.size() > 1)
    throw CannotPad{"they belong to one of several devices"};
  auto allocation = std::make_shared<Allocation>();
  allocation->zones = zones_for(context, size, alignment);
  allocation->resources_ = context.resources;
  allocation->free_usm_ = source.free;
  allocation->svm_ = static_cast<std::byte*>(with_room([&] { return source.allocate(allocation->zones.total()); }));
  allocation->paint_svm(context.on_host || source.is_host_accessible);
  return allocation;
}

void Allocation::paint_svm(bool in_place) const {
  require(svm_ != nullptr);
  if (in_place) return zones.paint(svm_);
  cl_command_queue queue = resources_->queue();
  require(queue != nullptr);
  write_zones([&](size_t offset, const void* bytes, size_t count) {
    return driver().clEnqueueSVMMemcpy(queue, CL_TRUE, svm_ + offset, bytes, count, 0, nullptr, nullptr);
  });
  finish_writing();
}

Allocation::~Allocation() {
  if (svm_ && free_usm_) free_usm_(resources_->context(), svm_);
  if (svm_ && !free_usm_) driver().clSVMFree(resources_->context(), svm_);
  own_view_.reset();
  if (is_bound_for_pool()) parent_pool().give(*ticket_, {std::move(parent_), zones, std::move(spare_bitmap)});
}

cl_mem Allocation::view(cl_mem_flags flags, size_t origin, size_t size, cl_int* status) const {
  const cl_buffer_region region{zones.width + origin, size};
  return driver().clCreateSubBuffer(parent(), flags, CL_BUFFER_CREATE_TYPE_REGION, &region, status);
}

cl_mem Allocation::own_view() {
  own_view_ = resources_->hide(view(0, 0, zones.size, nullptr));
  require(own_view_ != nullptr);
  return own_view_.get();
}

SharedBuffer Allocation::alias(cl_mem_flags flags, size_t origin, size_t size) const {
  return host_block_ ? buffer_over(*resources_, flags, host_block_, zones.width + origin, size) : nullptr;
}

void Allocation::release_parent() {
  if (!parent_) return;  // SVM needs its context until it is freed.
  if (is_bound_for_pool()) return;
  spare_bitmap = {};
  own_view_.reset();
  parent_.reset();
  resources_.reset();
}

}  // namespace clsan::shadow
