#include "shadow/workshop.h"

#include <algorithm>
#include <utility>

namespace clsan::shadow {

Workshop::Workshop(cl_context context, cl_device_id device) : context_(context), device_(device) {
  driver().clRetainContext(context);
}

cl_command_queue Workshop::queue() {
  const std::lock_guard lock{mutex_};
  if (!queue_) queue_.reset(driver().clCreateCommandQueue(context(), device_, 0, nullptr));
  return queue_.get();
}

cl_program Workshop::program(const char* source) {
  const std::lock_guard lock{mutex_};
  const auto [built, is_new] = programs_.try_emplace(source);
  if (!is_new) return built->second.get();
  Owned<cl_program> program{driver().clCreateProgramWithSource(context(), 1, &source, nullptr, nullptr)};
  if (program && driver().clBuildProgram(program.get(), 0, nullptr, "-w", nullptr, nullptr) == CL_SUCCESS) {
    built->second = std::move(program);
  }
  return built->second.get();
}

bool Workshop::device_answers() {
  cl_command_queue own = queue();
  return own && driver().clEnqueueMarkerWithWaitList(own, 0, nullptr, nullptr) == CL_SUCCESS &&
         driver().clFinish(own) == CL_SUCCESS;
}

cl_uint Workshop::references() {
  const std::lock_guard lock{mutex_};
  const auto count = [&] { return query<cl_uint>(driver().clGetContextInfo, context(), CL_CONTEXT_REFERENCE_COUNT); };
  // Some drivers count each object in a context as a reference to it. One more object shows whether this one does.
  const cl_uint before = count();
  const Owned<cl_mem> probe{driver().clCreateBuffer(context(), CL_MEM_READ_WRITE, 1, nullptr, nullptr)};
  const bool objects_count = count() > before;
  const auto programs = std::ranges::count_if(programs_, [](const auto& each) { return each.second != nullptr; });
  return 1 + (objects_count ? hidden_ + (queue_ ? 1 : 0) + static_cast<cl_uint>(programs) : 0);
}

SharedBuffer Workshop::create_buffer(size_t size, cl_mem_flags flags, void* contents) {
  return hide(driver().clCreateBuffer(context(), CL_MEM_READ_WRITE | flags, size, contents, nullptr));
}

}  // namespace clsan::shadow
