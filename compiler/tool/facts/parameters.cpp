#include "compiler/tool/facts/parameters.h"

#include <algorithm>

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using namespace clang;
using ParameterKind = ParameterFacts::Kind;

constexpr std::size_t most_members = 1024;

std::string built_in_name(QualType type, const ASTContext& context) {
  if (const auto* vector = type->getAs<VectorType>()) {
    const std::string lane = built_in_name(vector->getElementType(), context);
    return lane.empty() ? lane : lane + std::to_string(vector->getNumElements());
  }
  if (!type->isBuiltinType()) return {};
  if (type->isBooleanType()) return "bool";
  const std::uint64_t size = size_of(type, context);
  if (type->isRealFloatingType()) return size == 2 ? "half" : size == 4 ? "float" : size == 8 ? "double" : "";
  if (!type->isIntegerType() || size > 8) return {};
  const std::string name = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
  return type->isSignedIntegerType() ? name : "u" + name;
}

void add_members(const RecordDecl& record, const std::string& prefix, std::uint64_t start, Layout& layout) {
  const ASTContext& context = record.getASTContext();
  for (const FieldDecl* field : record.fields()) {
    if (layout.members.size() == most_members) return;
    const std::uint64_t offset = start + context.getFieldOffset(field) / 8;
    const std::string name = prefix + field->getNameAsString();
    const QualType type = field->getType();
    if (type->isRecordType() && size_of(type, context) != 0) {
      add_members(*type->getAsRecordDecl(), field->getName().empty() ? prefix : name + ".", offset, layout);
    } else {
      layout.members.push_back({name, type_name(type, context), offset, size_of(type, context),
                                built_in_name(context.getBaseElementType(type), context)});
    }
  }
}

Layout layout_of(QualType type, const ASTContext& context) {
  const RecordDecl& record = *type->getAsRecordDecl();
  Layout layout{.size = size_of(type, context)};
  const auto add_name = [&](const NamedDecl& named) {
    const std::string name = named.getNameAsString();
    if (!name.empty() && std::ranges::count(layout.names, name) == 0) layout.names.push_back(name);
  };
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>()) {
    add_name(*alias->getDecl());
  }
  for (const Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    const auto* alias = dyn_cast<TypedefNameDecl>(declaration);
    if (alias && context.hasSameUnqualifiedType(alias->getUnderlyingType(), type)) add_name(*alias);
  }
  add_name(record);
  add_members(record, "", 0, layout);
  return layout;
}

ParameterKind what_it_takes(QualType type) {
  if (type->isImageType()) return ParameterKind::image;
  if (type->isSamplerT()) return ParameterKind::sampler;
  if (type->isPipeType()) return ParameterKind::pipe;
  if (type->isOpenCLSpecificType()) return ParameterKind::other;
  if (!type->isPointerType()) return ParameterKind::value;
  const std::string space = space_name(type->getPointeeType().getAddressSpace());
  if (space == "global") return ParameterKind::global;
  if (space == "constant") return ParameterKind::constant;
  return space == "local" ? ParameterKind::local : ParameterKind::other;
}

ParameterFacts::ImageAccess image_access_of(QualType type) {
  using enum ParameterFacts::ImageAccess;
  if (!type->isImageType()) return none;
  const std::string name = type.getCanonicalType().getAsString();
  if (llvm::StringRef(name).contains("__write_only")) return write_only;
  return llvm::StringRef(name).contains("__read_write") ? read_write : read_only;
}

bool is_made_up(QualType type) {
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>()) {
    if (alias->getDecl()->isInvalidDecl()) return true;
  }
  if (type->isPointerType()) return is_made_up(type->getPointeeType());
  if (const ArrayType* array = type->getAsArrayTypeUnsafe()) return is_made_up(array->getElementType());
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record) return type->containsErrors();
  return record->isInvalidDecl() || std::ranges::any_of(record->fields(), [](const FieldDecl* field) {
           return !field->getType()->getBaseElementTypeUnsafe()->isPointerType() && is_made_up(field->getType());
         });
}

}  // namespace

bool is_understood(const ParmVarDecl* parameter) {
  return !parameter->isInvalidDecl() && !is_made_up(parameter->getType());
}

std::string type_name(QualType type, const ASTContext& context) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  policy.Bool = true;
  // Dropping only the local qualifiers keeps the name of a typedef that has some of its own.
  std::string name = type.getLocalUnqualifiedType().getAsString(policy);
  for (const std::string_view noise : {"__private ", "__generic ", "__read_only ", "__write_only ", "__read_write "}) {
    for (auto at = name.find(noise); at != std::string::npos; at = name.find(noise)) name.erase(at, noise.size());
  }
  return name;
}

ParameterFacts describe_parameter(const ParmVarDecl& parameter) {
  const ASTContext& context = parameter.getASTContext();
  const QualType declared = parameter.getType();
  const QualType type = declared->isPointerType() ? declared->getPointeeType() : declared;
  ParameterFacts facts{.name = parameter.getNameAsString(),
                       .kind = what_it_takes(declared),
                       .type = type_name(type, context),
                       .built_in = built_in_name(type, context),
                       .size = size_of(type, context),
                       .is_const = type.isConstQualified(),
                       .image_access = image_access_of(type)};
  if (type->isRecordType() && facts.size != 0) facts.layout = layout_of(type, context);
  return facts;
}

}  // namespace clsan::compiler
