#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>

#include "shadow/canary.h"
#include "shadow/context.h"
#include "shadow/parent_pool.h"

namespace clsan::shadow {

/// Why memory has to do without red zones.
struct CannotPad : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t kPage = 4096;

std::shared_ptr<std::byte> allocate_host_block(std::size_t bytes, std::size_t alignment = kPage);

/// A buffer over part of a block, which then lives for as long as the driver keeps the buffer. Null on failure.
SharedBuffer buffer_over(ContextResources& resources, cl_mem_flags flags, const std::shared_ptr<std::byte>& block,
                         size_t from, size_t size);

/// Linear memory with painted red zones: a parent buffer that the program sees through a sub-buffer, or SVM.
class Allocation : public Stateful<1> {
 public:
  /// `flags` are the program's, and `contents` may be null. All three functions throw CannotPad.
  static std::shared_ptr<Allocation> buffer(const Context& context, cl_mem_flags flags, size_t size,
                                            const void* contents);
  static std::shared_ptr<Allocation> svm(const Context& context, cl_svm_mem_flags flags, size_t size,
                                         cl_uint alignment);
  /// The driver's functions for one USM allocation.
  struct UsmSource {
    std::function<void*(size_t size)> allocate;
    cl_int(CL_API_CALL* free)(cl_context, void*);
    bool is_host_accessible;
  };
  static std::shared_ptr<Allocation> usm(const Context& context, const UsmSource& source, size_t size,
                                         cl_uint alignment);
  ~Allocation();

  /// Of its context, until release_parent().
  [[nodiscard]] const ContextResources* resources() const { return resources_.get(); }
  [[nodiscard]] cl_mem parent() const { return parent_.get(); }
  /// The first byte of the front zone, for SVM and where clsan supplied the memory. Null otherwise.
  [[nodiscard]] std::byte* block() const { return svm_ ? svm_ : host_block_.get(); }
  /// Where kernels see the program's part; 0 when unknown.
  [[nodiscard]] std::uintptr_t address() const {
    return block() ? reinterpret_cast<std::uintptr_t>(block()) + zones.width : 0;
  }

  /// A sub-buffer at `origin` in the program's part.
  cl_mem view(cl_mem_flags flags, size_t origin, size_t size, cl_int* status) const;
  /// A view of all the program's part that belongs to the allocation. Throws CannotPad.
  cl_mem own_view();
  /// The same bytes as view() gives, in a buffer that is no sub-buffer. Null unless clsan supplied the memory.
  [[nodiscard]] SharedBuffer alias(cl_mem_flags flags, size_t origin, size_t size) const;
  /// Gives up the parent, which the driver keeps for as long as commands use it. One that is bound for the pool stays
  /// until the allocation ends, which is after its last scan.
  void release_parent();
  /// For a parent whose end the program is to be told of.
  void keep_from_pool() { is_kept_from_pool_ = true; }
  [[nodiscard]] bool is_kept_from_pool() const { return is_kept_from_pool_; }
  [[nodiscard]] bool is_bound_for_pool() const { return ticket_ && !is_kept_from_pool_; }

  RedZones zones;
  bool is_reused = false;    ///< Its parent came from the pool, so it is likely to be a temporary buffer too.
  SpareBitmap spare_bitmap;  ///< The lock of the buffer's own bitmap guards it.
  std::atomic<bool> has_sub_buffers{false};

 private:
  [[nodiscard]] std::shared_ptr<std::byte> painted_block(const void* contents, size_t alignment) const;
  void make_parent_on_device(const Context& context, cl_mem_flags flags, const void* contents);
  void paint_svm(bool in_place) const;
  void fill_parent(const void* contents);
  cl_int write_parent(size_t offset, const void* bytes, size_t size) const;
  void finish_writing() const;
  template <typename Write>
  void write_zones(Write write) const;

  std::atomic<bool> is_kept_from_pool_{false};
  std::shared_ptr<ContextResources> resources_;
  SharedBuffer parent_;
  SharedBuffer own_view_;
  std::shared_ptr<std::byte> host_block_;
  std::byte* svm_ = nullptr;
  decltype(UsmSource::free) free_usm_ = nullptr;
  std::optional<ParentPool::Ticket> ticket_;
};

}  // namespace clsan::shadow
