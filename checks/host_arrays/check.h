#pragma once

#include "shadow/context.h"
#include "shadow/region.h"

/// Compares the host's side of a transfer with what can be known of the memory there.
namespace clsan::host_arrays {

/// Says where the array of this thread's next transfers ends, until it is called again. Null says nothing.
void set_array(const void* pointer, size_t size);

/// Lasts while a call makes a memory object from the host's bytes.
class InitialContents {
 public:
  /// Reports bytes that are not there. `context` may be null.
  InitialContents(const shadow::Context* context, cl_mem_flags flags, const shadow::Region& bytes) noexcept;
  InitialContents(const InitialContents&) = delete;
  ~InitialContents();

  /// Reading them would crash.
  [[nodiscard]] bool is_refused() const { return is_refused_; }

 private:
  bool is_copied_ = false;
  bool is_refused_ = false;
};

}  // namespace clsan::host_arrays
