// A second layer, to load beside clsan. At exit it prints how many launches, buffers and writes passed through it,
// and how many commands in all of the kinds that scan or mark progress, and how many releases of queues.

#include <atomic>
#include <cstdio>

#include "layer.h"

namespace clsan::mock {
namespace {

std::atomic<bool> initialised = false;
std::atomic<unsigned> launches = 0;
std::atomic<unsigned> others = 0;
std::atomic<unsigned> buffers = 0;
std::atomic<unsigned> writes = 0;
std::atomic<unsigned> markers = 0;
std::atomic<unsigned> queue_releases = 0;

[[gnu::destructor]] void print_count() {
  if (!initialised) return;
  std::fprintf(stderr, "counting layer: %u launches\n", launches.load());
  std::fprintf(stderr, "counting layer: %u buffers, %u writes\n", buffers.load(), writes.load());
  std::fprintf(stderr, "counting layer: %u commands, %u markers\n", launches + others + markers, markers.load());
  std::fprintf(stderr, "counting layer: %u releases of queues\n", queue_releases.load());
}

template <auto Function>
void count(cl_icd_dispatch& table) {
  table.*Function = [](auto... parameters) {
    ++others;
    return (below().*Function)(parameters...);
  };
}

}  // namespace

void patch_layer(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = [](auto... parameters) {
    ++launches;
    return below().clEnqueueNDRangeKernel(parameters...);
  };
  table.clCreateBuffer = [](auto... parameters) {
    ++buffers;
    return below().clCreateBuffer(parameters...);
  };
  table.clEnqueueWriteBuffer = [](auto... parameters) {
    ++writes;
    return below().clEnqueueWriteBuffer(parameters...);
  };
  count<&cl_icd_dispatch::clEnqueueNativeKernel>(table);
  count<&cl_icd_dispatch::clEnqueueFillBuffer>(table);
  count<&cl_icd_dispatch::clEnqueueReadBuffer>(table);
  table.clEnqueueMarkerWithWaitList = [](auto... parameters) {
    ++markers;
    return below().clEnqueueMarkerWithWaitList(parameters...);
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    ++queue_releases;
    return below().clReleaseCommandQueue(queue);
  };
  initialised = true;
}

}  // namespace clsan::mock
