#include "shadow/workshop.h"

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
  if (std::exchange(tried_program_, true)) return program_.get();
  Owned<cl_program> program{driver().clCreateProgramWithSource(context(), 1, &source, nullptr, nullptr)};
  if (program && driver().clBuildProgram(program.get(), 0, nullptr, "-w", nullptr, nullptr) == CL_SUCCESS) {
    program_ = std::move(program);
  }
  return program_.get();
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
  return 1 + (objects_count ? buffers + (queue_ ? 1 : 0) + (program_ ? 1 : 0) : 0);
}

}  // namespace clsan::shadow
