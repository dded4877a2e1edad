// NVIDIA runs the launches of an out-of-order queue in the order of their enqueues, so a user event that one waits for
// holds up the later ones too.

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

cl_icd_dispatch next;

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  pocl().clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr);
  return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, list, event);
}

}  // namespace

void patch_order(cl_icd_dispatch& table) {
  next = table;
  if (settings().keeps_order) table.clEnqueueNDRangeKernel = enqueue_range;
}

}  // namespace clsan::mock
