#include "compiler/tool/rewrite/code.h"

#include <llvm/ADT/StringExtras.h>

namespace clsan::compiler {

bool carries_bounds(clang::QualType type) { return type->isPointerType() || type->isImageType() || type->isSamplerT(); }

namespace code {

Code join(const std::vector<Code>& parts, std::string_view separator) { return llvm::join(parts, separator); }

// A leading parenthesis would read as a vector literal after a cast.
Code block(const Code& statements) { return "__extension__ ({ " + statements + "; })"; }

Code saved(const Code& name, const Code& expression) {
  return "__auto_type " + name + " = ((void)0, (" + expression + ")); ";
}

// With a generic address space, one place has different numbers in different spaces. Generic ones are comparable.
Code address_of(const Code& pointer, clang::QualType pointee, const clang::ASTContext& context) {
  const bool converts =
      context.getLangOpts().OpenCLGenericAddressSpace && pointee.getAddressSpace() != clang::LangAS::opencl_constant;
  return call(converts ? "CLSAN_GENERIC_ADDRESS" : "(ulong)", pointer);
}

Code bounds_of_parameter(const clang::ParmVarDecl& parameter) {
  return "clsan_bounds_" + spell(parameter.getFunctionScopeIndex());
}

Code body_of_kernel(const clang::FunctionDecl& kernel) { return "clsan_body_of_" + kernel.getNameAsString(); }

}  // namespace code

}  // namespace clsan::compiler
