// Takes an lvalue apart. With `global Particle* p`, whose `float4 position` lies at byte 16, the lvalue
// `p[i].position.y` has the root `p[i]`, the offset 16 and the lane 1. As a MemoryAccess it covers 8 bytes, from the
// start of the vector to the end of that lane, and uses the last 4 of them.

#include "compiler/tool/analysis/memory_access.h"

#include <numeric>

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using StepKind = AccessStep::Kind;

constexpr std::uint64_t kLargestDissected = 1 << 16;

bool is_packed(const clang::MemberExpr& member) {
  const auto* field = dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  return field && (field->hasAttr<clang::PackedAttr>() || field->getParent()->hasAttr<clang::PackedAttr>() ||
                   field->getParent()->hasAttr<clang::MaxFieldAlignmentAttr>());
}

/// Marks the bytes that hold data: not padding, a 3-vector's fourth lane, or a union, whose live member is unknown.
void mark_data(const clang::ASTContext& context, clang::QualType type, std::uint64_t at, std::vector<bool>& data) {
  if (type->isUnionType() || type->isIncompleteType()) return;
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    for (const clang::FieldDecl* field : record->fields())
      mark_data(context, field->getType(), at + context.getFieldOffset(field) / 8, data);
  } else if (const auto* array = context.getAsConstantArrayType(type)) {
    for (std::uint64_t index = 0; index < array->getZExtSize(); ++index)
      mark_data(context, array->getElementType(), at + index * size_of(array->getElementType(), context), data);
  } else {
    std::fill_n(data.begin() + static_cast<std::ptrdiff_t>(at), data_size_of(type, context), true);
  }
}

}  // namespace

AccessStep last_step_of(const clang::Expr* lvalue, const clang::ASTContext& context) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    const clang::ValueDecl* field = member->getMemberDecl();
    return {.kind = StepKind::member,
            .base = member->getBase(),
            .base_is_pointer = member->isArrow(),
            .name = field->getIdentifier() ? field->getName() : "",
            .offset = context.getFieldOffset(field) / 8};
  }
  if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(lvalue)) {
    AccessStep step{.kind = StepKind::swizzle,
                    .base = swizzle->getBase(),
                    .base_is_pointer = swizzle->isArrow(),
                    .name = swizzle->getAccessor().getName()};
    swizzle->getEncodedElementAccess(step.lanes);
    return step;
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const bool is_lane = element->getBase()->getType()->isVectorType();
    return {is_lane ? StepKind::lane : StepKind::element, element->getBase(), !is_lane, element->getIdx()};
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue);
  if (unary && unary->getOpcode() == clang::UO_Deref) return {StepKind::dereference, unary->getSubExpr(), true};
  return {};
}

llvm::SmallVector<std::uint32_t> lanes_in(const clang::Expr* expression, const clang::ASTContext& context) {
  llvm::SmallVector<std::uint32_t> lanes;
  AccessStep step = last_step_of(expression, context);
  if (!step.selects_lanes()) {
    const clang::QualType type = expression->getType();
    const auto* vector = (type->isPointerType() ? type->getPointeeType() : type)->getAs<clang::VectorType>();
    lanes.resize(vector ? vector->getNumElements() : 0);
    std::iota(lanes.begin(), lanes.end(), 0);
    return lanes;
  }
  if (const auto index = step.index ? step.index->getIntegerConstantExpr(context) : std::nullopt)
    step.lanes.push_back(index->getLimitedValue(UINT32_MAX));
  const auto available = lanes_in(step.base, context);
  for (const std::uint32_t index : step.lanes) {
    if (index < available.size()) lanes.push_back(available[index]);
  }
  return lanes;
}

AccessPath path_of(const clang::Expr* lvalue, const clang::ASTContext& context) {
  AccessPath path{.accessed = lvalue->getType()};
  for (const clang::Expr* part = lvalue; part;) {
    const AccessStep step = last_step_of(part, context);
    if (step.kind == StepKind::member) {
      if (!step.name.empty()) path.selection.insert(0, "." + step.name.str());
      path.offset += step.offset;
    } else if (step.kind == StepKind::swizzle) {
      path.selection.insert(0, " ." + step.name.str());
      path.lanes = *llvm::max_element(step.lanes) + 1;
      for (std::uint32_t& lane : path.selected) lane = step.lanes[std::min<std::size_t>(lane, step.lanes.size() - 1)];
      if (path.selected.empty()) path.selected = step.lanes;
      path.accessed = step.base_is_pointer ? step.base->getType()->getPointeeType() : step.base->getType();
    } else if (step.kind == StepKind::lane) {
      path.lane_index = step.index;
      path.accessed = step.base->getType();
    } else {
      path.root = part->IgnoreParens();
    }
    if (step.base_is_pointer) path.pointer = step.base;
    part = step.base_is_pointer ? nullptr : step.base;
  }
  return path;
}

const clang::Expr* array_of(const clang::ArraySubscriptExpr& element) {
  const auto* decay = dyn_cast<clang::ImplicitCastExpr>(element.getBase()->IgnoreParens());
  return decay && decay->getCastKind() == clang::CK_ArrayToPointerDecay ? decay->getSubExpr() : nullptr;
}

bool lies_in_packed(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    return is_packed(*member) || (!member->isArrow() && lies_in_packed(member->getBase()));
  }
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
  return element && array_of(*element) && lies_in_packed(array_of(*element));
}

std::vector<bool> MemoryAccess::used_bytes(const clang::ASTContext& context) const {
  if (writes || whole.isNull() || !whole->isRecordType()) return swizzled;
  // A struct that is huge or empty counts as having no data.
  std::vector<bool> data(std::clamp<std::uint64_t>(size, 1, kLargestDissected), false);
  if (size <= kLargestDissected) mark_data(context, whole, 0, data);
  return data;
}

MemoryAccess access_to(const clang::Expr* lvalue, const AccessPath& path, const clang::ASTContext& context) {
  const clang::QualType element = path.element();
  const std::uint64_t natural = alignment_of(element, context);
  MemoryAccess access{
      .expression = lvalue, .size = size_of(path.accessed, context), .element = element, .whole = path.accessed};
  access.is_loose =
      natural < alignment_of(element.getCanonicalType(), context) || (path.root && lies_in_packed(path.root));
  access.alignment = access.is_loose ? 1 : std::min(alignment_of(path.accessed, context), natural);
  // A member of a packed struct is as aligned as its offset lets it be.
  while (path.offset % access.alignment != 0) access.alignment /= 2;
  if (const auto* vector = path.accessed->getAs<clang::VectorType>()) {
    const unsigned all = vector->getNumElements();
    const std::uint64_t each = size_of(vector->getElementType(), context);
    access.size = (path.lanes == 0 ? all : std::min(path.lanes, all)) * each;
    for (std::uint64_t byte = 0; byte < access.size && !path.selected.empty(); ++byte)
      access.swizzled.push_back(llvm::is_contained(path.selected, byte / each));
  }
  return access;
}

MemoryAccess access_through(const clang::CallExpr& call, unsigned argument, const clang::ASTContext& context) {
  const clang::QualType element = call.getArg(argument)->getType()->getPointeeType();
  return {.expression = &call,
          .size = size_of(element, context),
          .alignment = alignment_of(element, context),
          .element = element};
}

}  // namespace clsan::compiler
