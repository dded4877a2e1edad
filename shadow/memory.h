#pragma once

#include <mutex>
#include <vector>

#include "driver/dispatch.h"
#include "shadow/allocation.h"

namespace clsan::shadow {

inline constexpr cl_mem_flags kKernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

class Mirror;

/// A region of a padded buffer that is mapped.
struct Mapping {
  enum class Kind : std::uint8_t {
    direct,      ///< The driver's own mapping of the program's handle.
    with_zones,  ///< The driver's mapping of the whole parent.
    copy,        ///< A copy of the region in a block with red zones of its own.
  };

  Kind kind = Kind::direct;
  std::byte* pointer = nullptr;
  size_t offset = 0;
  size_t size = 0;
  bool is_upload = false;  ///< It is for writing, and the host had the memory when the call returned.
  RedZones zones;
  std::shared_ptr<std::byte> block;
  std::shared_ptr<Mirror> mirror;  ///< Keeps a copy in step with its buffer, where the device is the host.
  Owned<cl_event> ready;
  report::Stack mapped_at;
};

enum class MemoryType : std::uint8_t { buffer, sub_buffer, image, pipe, svm };

/// The kinds of Intel's unified shared memory, which is recorded as SVM. The host's and the shared kind are
/// fine-grained.
enum class Usm : std::uint8_t { none, host, device, shared };

/// A memory object or an SVM allocation, as the program sees it.
struct Memory : Object {
  explicit Memory(MemoryType of)
      : Object(of == MemoryType::svm ? ObjectType::svm : ObjectType::memory), memory_type(of) {}
  void retire() override {
    Object::retire();
    keeps.reset();
    alias_.reset();
    allocation.reset();
    ++deaths;
  }

  [[nodiscard]] bool is_image() const { return memory_type == MemoryType::image; }

  [[nodiscard]] bool has_mip_levels() const {
    return is_image() &&
           query<cl_uint>(driver().clGetImageInfo, static_cast<cl_mem>(handle), CL_IMAGE_NUM_MIP_LEVELS) > 1;
  }

  /// Whether the handle is a sub-buffer of a parent that the program does not know.
  [[nodiscard]] bool is_view() const {
    return allocation && (memory_type == MemoryType::buffer || memory_type == MemoryType::sub_buffer);
  }

  /// Whether some commands must be given the parent or an alias, as the driver would drop the handle's offset.
  [[nodiscard]] bool needs_rebasing() const {
    return is_view() && context->devices[0].quirks.ignores_sub_buffer_offsets;
  }

  /// The same bytes of a view as a buffer that is no sub-buffer. Null unless clsan supplied the memory.
  cl_mem alias() {
    const std::lock_guard lock{mutex};
    if (!alias_) alias_ = allocation->alias(flags & ~kHostPointerFlags, origin, size);
    return alias_.get();
  }

  /// The buffer or SVM allocation that this is part of, in which this begins at `origin`. An image is its own whole.
  [[nodiscard]] const Memory& whole() const { return part_of ? *part_of : *this; }
  [[nodiscard]] Memory& whole() { return part_of ? *part_of : *this; }

  /// The host may use such memory at any time, with no call.
  [[nodiscard]] bool is_fine_grained() const {
    return whole().memory_type == MemoryType::svm && (whole().flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
  }

  /// The whole, also for an image that was made from a buffer.
  [[nodiscard]] const Memory& root() const {
    return owner && owner->type == ObjectType::memory ? static_cast<const Memory&>(*owner).root() : whole();
  }

  static inline constinit std::atomic<std::uint64_t> deaths{0};  ///< In the process.

  const MemoryType memory_type;
  Usm usm = Usm::none;
  std::shared_ptr<Context> context;
  size_t size = 0;
  std::shared_ptr<Memory> part_of;  ///< The whole, for a sub-buffer and for a buffer over SVM.
  size_t origin = 0;                ///< In the whole.
  size_t whole_size = 0;
  std::array<size_t, 3> pixels{};  ///< Of an image, with its layers as the next dimension.
  cl_mem_flags flags = 0;
  std::uintptr_t address = 0;              ///< Where kernels see it; 0 when unknown.
  bool has_properties = false;             ///< It was created with a property list, which was empty.
  std::shared_ptr<Allocation> allocation;  ///< Null without red zones.
  /// Of SVM and USM. While it lasts, as it does in the quarantine, no other memory can have the address.
  std::weak_ptr<const Allocation> reserved_block;
  /// The buffer that the program made this from, when the driver was given another and so does not hold it.
  Owned<cl_mem> keeps;
  std::atomic<int> open_maps{0};  ///< Of a whole and all its parts.

  ObjectMutex mutex;
  std::vector<Mapping> mappings;  ///< Guarded by `mutex`.

 private:
  SharedBuffer alias_;
};

inline std::shared_ptr<Memory> whole_of(const std::shared_ptr<Memory>& memory) {
  return memory && memory->part_of ? memory->part_of : memory;
}

}  // namespace clsan::shadow
