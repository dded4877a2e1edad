#include "shadow/kernel.h"

namespace clsan::shadow {
namespace {

bool is_plain(const Argument& argument) {
  if (!argument.object) return argument.kind > Argument::Kind::unseen;
  const Memory* memory = argument.memory();
  return memory && memory->alive() && memory->memory_type != MemoryType::sub_buffer &&
         !(memory->flags & CL_MEM_USE_HOST_PTR);
}

}  // namespace

bool Arguments::are_plain() const { return std::ranges::all_of(list, is_plain); }

}  // namespace clsan::shadow
