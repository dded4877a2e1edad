#include "compiler/protocol/twin.h"

namespace clsan::compiler {

std::string Declared::description() const {
  if (kind == Kind::member_array) return "member array";
  const char* memory = space == Space::local_memory      ? "local"
                       : space == Space::constant_memory ? "constant"
                       : space == Space::global_memory   ? "global"
                                                         : "private";
  return std::string(memory) + (kind == Kind::array ? " array" : " variable");
}

}  // namespace clsan::compiler
