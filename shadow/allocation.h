#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "shadow/context.h"
#include "shadow/red_zones.h"

namespace clsan::shadow {

/// Why memory has to do without red zones.
struct CannotPad : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::shared_ptr<std::byte> allocate_host_block(std::size_t bytes);

/// Linear memory with painted red zones: a parent buffer that the program sees through a sub-buffer, or SVM.
class Allocation {
 public:
  /// `flags` and `host_ptr` are the program's, and valid. Both functions throw CannotPad.
  static std::shared_ptr<Allocation> buffer(const Context& context, cl_mem_flags flags, size_t size, void* host_ptr);
  static std::shared_ptr<Allocation> svm(const Context& context, cl_svm_mem_flags flags, size_t size,
                                         cl_uint alignment);
  ~Allocation();

  [[nodiscard]] cl_mem parent() const { return parent_.get(); }
  /// The first byte of the front zone, for SVM and in contexts on the host. Null otherwise.
  [[nodiscard]] std::byte* block() const { return svm_ ? svm_ : host_block_.get(); }

  /// A sub-buffer at `origin` in the program's part.
  cl_mem view(cl_mem_flags flags, size_t origin, size_t size, cl_int* status) const;
  /// The program's part as a buffer that is no sub-buffer. Only contexts on the host have one.
  cl_mem alias(cl_mem_flags flags);
  /// Gives up the parent. The driver keeps it for as long as commands use it.
  void release_parent();

  /// For CL_MEM_USE_HOST_PTR: takes the program's bytes at the buffer's first use, as drivers do.
  void load_host_data();
  /// For CL_MEM_USE_HOST_PTR on the host: shows the program what kernels wrote, unless some of it is mapped.
  void store_host_data();
  [[nodiscard]] bool stands_in_for_host_data() const { return host_data_ != nullptr; }

  RedZones zones;
  std::atomic<int> mappings{0};
  std::atomic<bool> has_sub_buffers{false};
  std::mutex mutex;
  std::weak_ptr<Attachment> last_writer;  ///< Guarded by `mutex`.

 private:
  [[nodiscard]] std::shared_ptr<std::byte> painted_block(const void* contents) const;
  void fill_parent(const void* contents);
  template <typename Write>
  void write_zones(Write write) const;

  std::shared_ptr<Workshop> workshop_;
  Owned<cl_mem> parent_;
  Owned<cl_mem> alias_;
  std::shared_ptr<std::byte> host_block_;
  std::byte* svm_ = nullptr;
  void* host_data_ = nullptr;
  std::once_flag host_data_loaded_;
};

}  // namespace clsan::shadow
