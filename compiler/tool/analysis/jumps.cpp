#include "compiler/tool/analysis/jumps.h"

namespace clsan::compiler {

bool can_be_deferred(JumpTarget target, const clang::FunctionDecl& function) {
  const auto* record = function.getReturnType()->getAs<clang::RecordType>();
  const bool has_a_name = function.getReturnType().getAsString().find('(') == std::string::npos;
  return target.kind != JumpTarget::Kind::returning || (has_a_name && !(record && record->hasConstFields()));
}

}  // namespace clsan::compiler
