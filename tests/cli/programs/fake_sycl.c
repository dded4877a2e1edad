// Built as libsycl.so, it behaves as that runtime does: it keeps its context, its kernel and its last events for ever.
// Built as a program, it uses that library, and never frees one allocation.

#include <stddef.h>

void fake_sycl_submit(int launches);
void* fake_sycl_malloc(size_t size);

#ifdef IS_RUNTIME
// The examples ask for OpenCL 1.2, which has no SVM.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#undef CL_TARGET_OPENCL_VERSION

#include "example.h"

static Example example;

void fake_sycl_submit(int launches) {
  example = example_open("kernel void nothing() {}", "nothing");
  const size_t work_items = 1;
  for (int left = launches; left > 0; --left) {
    cl_event event = NULL;
    check(clEnqueueNDRangeKernel(example.queue, example.kernel, 1, NULL, &work_items, NULL, 0, NULL, &event), "launch");
    if (left > 100) clReleaseEvent(event);
  }
  check(clFinish(example.queue), "clFinish");
}

void* fake_sycl_malloc(size_t size) { return clSVMAlloc(example.context, CL_MEM_READ_WRITE, size, 0); }
#else
int main(void) {
  // So many that not every event gets a stack.
  fake_sycl_submit(5000);
  return fake_sycl_malloc(400) == NULL;
}
#endif
