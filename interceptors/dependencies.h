#pragma once

#include <span>

#include "checks/dependencies/use.h"
#include "shadow/objects.h"

/// Hooks say here what memory the current thread's command uses, before they enqueue it. It counts only if the enqueue
/// succeeds.
namespace clsan::interceptors {

enum class Does : std::uint8_t { read, write };

void uses(Does does, cl_mem buffer, size_t offset, size_t size);
void uses(Does does, cl_mem buffer, const std::optional<shadow::Rectangle>& rectangle);
void uses_image(Does does, cl_mem image, const size_t* origin, const size_t* region);
/// Host memory is passed over.
void uses_svm(Does does, const void* pointer, size_t size);
void uses_arguments(const shadow::Kernel& kernel, const shadow::Geometry& geometry);
/// For a launch or a native kernel that is not judged.
void uses_unjudged(const shadow::Memory* memory);
void uses_unjudged(const shadow::Kernel& kernel);

/// The host writes to a region at some time between its map and its unmap, so both count as writes.
inline Does mapping_with(cl_map_flags flags) { return (flags & ~CL_MAP_READ) ? Does::write : Does::read; }
/// Follows the map's own use, once the pointer is known and before the command ends.
void mapped_to(const void* pointer);
void unmaps(const std::shared_ptr<shadow::Memory>& memory, const void* pointer);

/// The command runs a function of the program, which may tell the host how far the queue has come.
void calls_program();

/// The part of a Command that looks for missing dependencies and for uses of mapped memory.
class Dependencies {
 public:
  /// `queue` may be null.
  Dependencies(const shadow::Queue* queue, std::span<const cl_event> waits, dependencies::Fence fence);
  Dependencies(const Dependencies&) = delete;
  ~Dependencies();

  /// For shadow::Event::order. Null if the order is not followed.
  std::shared_ptr<shadow::Attachment> order_for_event();
  void end(cl_int status, bool blocking);

  struct Pending;

 private:
  std::unique_ptr<Pending> pending_;
  Pending* outer_;
};

}  // namespace clsan::interceptors
