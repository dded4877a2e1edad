#include "compiler/tool/facts/forbidden_parameters.h"

#include <algorithm>
#include <map>
#include <optional>

#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/parameters.h"

namespace clsan::compiler {
namespace {

using namespace clang;

struct Objection {
  std::string what;    ///< Follows "is".
  std::string reason;  ///< A sentence.
  std::string hint;
  std::string member;
};

bool is_about_parameter_type(unsigned id) {
  return id == diag::err_bad_kernel_param_type || id == diag::err_kernel_arg_address_space ||
         id == diag::err_opencl_ptrptr_kernel_param || id == diag::err_record_with_pointers_kernel_param ||
         id == diag::err_opencl_invalid_param || id == diag::err_opencl_half_declaration;
}

Objection replace(const std::string& type, const std::string& reason, const std::string& fixed,
                  const std::string& name) {
  return {"of type " + type, reason, "declare it as " + fixed + " " + name + ", and use cl_" + fixed + " on the host."};
}

std::optional<Objection> object_to_scalar(QualType type, const std::string& name, bool refused) {
  static const std::map<std::string, std::string> pointer_sized = {
      {"size_t", "ulong"}, {"uintptr_t", "ulong"}, {"ptrdiff_t", "long"}, {"intptr_t", "long"}};
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>()) {
    const auto found = pointer_sized.find(alias->getDecl()->getNameAsString());
    if (found == pointer_sized.end()) continue;
    return replace(found->first, "The host and the device may disagree on its width.", found->second, name);
  }
  if (type->isBooleanType()) return replace("bool", "Its size is up to the device.", "uchar", name);
  if (type->isHalfType() && refused) {
    return replace("half", "Without cl_khr_fp16 enabled, half serves only for storage behind a pointer.", "float",
                   name);
  }
  if (type->isEventT()) {
    return Objection{"of type event_t", "Such an event exists only inside a work-group.",
                     "declare event_t " + name + " as a variable in the kernel's body."};
  }
  return std::nullopt;
}

/// What is allowed of halves and of pointers in memory depends on the dialect, so `refused` gives Clang's verdict.
std::optional<Objection> object_to(QualType type, const ValueDecl& declaration, bool refused) {
  const ASTContext& context = declaration.getASTContext();
  const std::string name = declaration.getNameAsString();
  if (const ArrayType* array = type->getAsArrayTypeUnsafe()) {
    return object_to(array->getElementType(), declaration, refused);
  }
  if (type->isPointerType()) {
    if (!refused) return std::nullopt;
    const QualType target = type->getPointeeType();
    if (isa<FieldDecl>(declaration)) {
      return Objection{"a pointer", "The host has no device address to put there.",
                       "pass it as a parameter of its own: global " + type_name(target, context) + " *" + name + "."};
    }
    if (target->isPointerType()) {
      return Objection{"a pointer to a pointer", "The host has no device addresses to put in the buffer.",
                       "pass one flat buffer, global " + type_name(target->getPointeeType(), context) + " *" + name +
                           ", and offsets into it."};
    }
    const std::string space = space_name(target.getAddressSpace());
    if (space != "private" && space != "generic") return std::nullopt;
    return Objection{"a pointer that names none of global, constant and local",
                     "The host can pass memory only in those address spaces.",
                     std::string("declare it as global ") + (target.isConstQualified() ? "const " : "") +
                         type_name(target, context) + " *" + name + "."};
  }
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record || record->isInvalidDecl()) return object_to_scalar(type, name, refused);
  for (const FieldDecl* field : record->fields()) {
    auto objection = object_to(field->getType(), *field, refused);
    if (!objection) continue;
    const bool joined = !field->getName().empty() && !objection->member.empty();
    objection->member = field->getNameAsString() + (joined ? "." : "") + objection->member;
    return objection;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Flaw> forbidden_parameters(const Frontend& frontend, const FunctionDecl& kernel,
                                       std::vector<Frontend::Error>& errors) {
  const SourceManager& sources = frontend.context().getSourceManager();
  std::vector<Flaw> flaws;
  for (const ParmVarDecl* parameter : kernel.parameters()) {
    // Clang marks a half as invalid, yet knows its type.
    if (!is_understood(parameter) && !parameter->getType()->isHalfType()) continue;
    const unsigned index = parameter->getFunctionScopeIndex();
    const auto concerns_it = [&](const Frontend::Error& error) {
      if (!is_about_parameter_type(error.id) || error.location.isInvalid()) return false;
      return llvm::any_of(kernel.redecls(), [&](const FunctionDecl* declaration) {
        if (index >= declaration->getNumParams()) return false;
        const ParmVarDecl& same = *declaration->getParamDecl(index);
        return error.location == same.getLocation() ||
               (same.getSourceRange().isValid() &&
                sources.isPointWithin(error.location, same.getBeginLoc(), same.getEndLoc()));
      });
    };
    const auto objection = object_to(parameter->getType(), *parameter, std::ranges::any_of(errors, concerns_it));
    if (!objection) continue;
    std::erase_if(errors, concerns_it);

    const std::string name = parameter->getNameAsString();
    const std::string subject = objection->member.empty() ? "Parameter " : "Member " + objection->member + " of ";
    flaws.push_back({.kind = Flaw::Kind::arg_declaration,
                     .kernel = kernel.getNameAsString(),
                     .arg_index = index,
                     .arg_name = name,
                     .position = frontend.position(parameter->getSourceRange()),
                     .message = subject + name + " (argument " + std::to_string(index) + ") is " + objection->what +
                                ", which OpenCL forbids in a kernel's parameters. " + objection->reason,
                     .hint = objection->hint});
  }
  return flaws;
}

}  // namespace clsan::compiler
