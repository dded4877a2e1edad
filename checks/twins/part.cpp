#include "checks/twins/part.h"

namespace clsan::twins {
namespace {

// NVIDIA's compiler takes about as long over so many accesses as over the functions that every twin has.
constexpr std::uint32_t kAccessesInBatch = 32;

}  // namespace

std::vector<size_t> batches_of(const std::vector<compiler::KernelFacts>& kernels) {
  std::vector<size_t> batches;
  size_t count = 0;
  size_t open = 0;
  std::uint32_t room = 0;
  for (const compiler::KernelFacts& kernel : kernels) {
    const std::uint32_t size = kernel.accesses_in_source + 1;
    if (size > kAccessesInBatch) {
      batches.push_back(count++);
      continue;
    }
    if (size > room) {
      open = count++;
      room = kAccessesInBatch;
    }
    room -= size;
    batches.push_back(open);
  }
  return batches;
}

}  // namespace clsan::twins
