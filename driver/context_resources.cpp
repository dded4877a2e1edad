#include "driver/context_resources.h"

#include <algorithm>
#include <utility>

#include "driver/callback.h"

namespace clsan {

ContextResources::ContextResources(cl_context context, cl_device_id device) : context_(context), device_(device) {
  driver().clRetainContext(context);
}

cl_command_queue ContextResources::queue() {
  const std::lock_guard lock{mutex_};
  if (!queue_) queue_.reset(driver().clCreateCommandQueue(context(), device_, 0, nullptr));
  return queue_.get();
}

cl_program ContextResources::program(const char* source) {
  const auto building = in_callback ? std::unique_lock<std::mutex>{} : std::unique_lock{building_};
  std::unique_lock lock{mutex_};
  if (const auto built = programs_.find(source); built != programs_.end()) return built->second.get();
  if (in_callback) return nullptr;
  lock.unlock();
  Owned<cl_program> program{driver().clCreateProgramWithSource(context(), 1, &source, nullptr, nullptr)};
  if (program && driver().clBuildProgram(program.get(), 0, nullptr, "-w", nullptr, nullptr) != CL_SUCCESS) {
    program.reset();
  }
  lock.lock();
  return (programs_[source] = std::move(program)).get();
}

bool ContextResources::device_answers() {
  if (in_callback) return true;
  cl_command_queue own = queue();
  return own && driver().clEnqueueMarkerWithWaitList(own, 0, nullptr, nullptr) == CL_SUCCESS &&
         driver().clFinish(own) == CL_SUCCESS;
}

cl_uint ContextResources::references() {
  const std::lock_guard lock{mutex_};
  const auto count = [&] { return query<cl_uint>(driver().clGetContextInfo, context(), CL_CONTEXT_REFERENCE_COUNT); };
  // Some drivers count each object in a context as a reference to it. One more object shows whether this one does.
  const cl_uint before = count();
  const Owned<cl_mem> probe{driver().clCreateBuffer(context(), CL_MEM_READ_WRITE, 1, nullptr, nullptr)};
  const bool objects_count = count() > before;
  const auto programs = std::ranges::count_if(programs_, [](const auto& each) { return each.second != nullptr; });
  return 1 + (objects_count ? hidden_ + (queue_ ? 1 : 0) + static_cast<cl_uint>(programs) : 0);
}

SharedBuffer ContextResources::create_buffer(size_t size, cl_mem_flags flags, void* contents) {
  return hide(driver().clCreateBuffer(context(), CL_MEM_READ_WRITE | flags, size, contents, nullptr));
}

SharedBuffer ContextResources::create_filled_buffer(size_t size, unsigned char byte) {
  std::vector<unsigned char> contents(size, byte);
  return create_buffer(size, CL_MEM_COPY_HOST_PTR, contents.data());
}

}  // namespace clsan
