// A second layer, to load beside clsan. At exit it prints how many launches passed through it.

#include <atomic>
#include <cstdio>

#include "layer.h"

namespace clsan::mock {
namespace {

std::atomic<bool> initialised = false;
std::atomic<unsigned> launches = 0;

[[gnu::destructor]] void print_count() {
  if (initialised) std::fprintf(stderr, "counting layer: %u launches\n", launches.load());
}

}  // namespace

void patch_layer(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = [](auto... parameters) {
    ++launches;
    return below().clEnqueueNDRangeKernel(parameters...);
  };
  initialised = true;
}

}  // namespace clsan::mock
