#include "shadow/kernel.h"

#include "support/hash.h"

namespace clsan::shadow {
namespace {

bool is_plain(const Argument& argument) {
  if (!argument.object) return argument.kind > Argument::Kind::unseen;
  const Memory* memory = argument.memory();
  return memory && memory->alive() && memory->memory_type != MemoryType::sub_buffer &&
         !(memory->flags & CL_MEM_USE_HOST_PTR);
}

}  // namespace

bool Kernel::has_plain_arguments() const {
  const std::uint64_t question = mix(mix(0, arguments->version), Memory::deaths) << 1;
  std::uint64_t answer = plainness_.load(std::memory_order_relaxed);
  if ((answer ^ question) > 1) {
    answer = question | (std::ranges::all_of(arguments->list, is_plain) ? 1 : 0);
    plainness_.store(answer, std::memory_order_relaxed);
  }
  return answer != question;
}

}  // namespace clsan::shadow
