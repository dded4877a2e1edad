// Loads, stores and updates. Each evaluates its operands once, in the original order, and keeps each floating-point
// expression whole, so that the driver fuses the same multiplications and additions.

#include <clang/AST/Attr.h>

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;

/// The array lvalue that an element belongs to; null if it is reached through a pointer.
const clang::Expr* array_of(const clang::ArraySubscriptExpr& element) {
  const auto* decay = dyn_cast<clang::ImplicitCastExpr>(element.getBase()->IgnoreParens());
  return decay && decay->getCastKind() == clang::CK_ArrayToPointerDecay ? decay->getSubExpr() : nullptr;
}

bool is_packed(const clang::MemberExpr& member) {
  const auto* field = dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  return field && (field->hasAttr<clang::PackedAttr>() || field->getParent()->hasAttr<clang::PackedAttr>() ||
                   field->getParent()->hasAttr<clang::MaxFieldAlignmentAttr>());
}

/// Whether the lvalue lies in a packed struct that it names. A plain pointer to it would forget that.
bool lies_in_packed(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    return is_packed(*member) || (!member->isArrow() && lies_in_packed(member->getBase()));
  }
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
  return element && array_of(*element) && lies_in_packed(array_of(*element));
}

/// An lvalue as what a pointer leads to, and the members and components selected from that.
struct Path {
  const clang::Expr* pointer = nullptr;  ///< Null if no pointer is involved.
  const clang::Expr* root = nullptr;     ///< `*pointer`, `pointer[index]` or a variable; null for `pointer->`.
  std::string selection;
  std::uint64_t offset = 0;
  clang::QualType accessed;                   ///< The whole vector, for components of one.
  unsigned lanes = 0;                         ///< Of that vector, up to the last one used; 0 for all.
  llvm::SmallVector<std::uint32_t> selected;  ///< The lanes used; empty for all.
  const clang::Expr* lane_index = nullptr;    ///< Of `vector[index]`, which comes after the selection.
};

Path path_of(const clang::Expr* lvalue, const clang::ASTContext& context) {
  Path path{.accessed = lvalue->getType()};
  for (const clang::Expr* part = lvalue->IgnoreParens(); !path.pointer; part = part->IgnoreParens()) {
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(part);
    const auto* unary = dyn_cast<clang::UnaryOperator>(part);
    if (const auto* member = dyn_cast<clang::MemberExpr>(part)) {
      if (member->getMemberDecl()->getIdentifier())
        path.selection.insert(0, "." + member->getMemberDecl()->getNameAsString());
      path.offset += context.getFieldOffset(member->getMemberDecl()) / 8;
      part = member->getBase();
      if (member->isArrow()) path.pointer = part;
    } else if (const auto* components = dyn_cast<clang::ExtVectorElementExpr>(part)) {
      llvm::SmallVector<std::uint32_t> lanes;
      components->getEncodedElementAccess(lanes);
      path.selection.insert(0, " ." + components->getAccessor().getName().str());
      path.lanes = *llvm::max_element(lanes) + 1;
      for (std::uint32_t& lane : path.selected) lane = lanes[std::min<std::size_t>(lane, lanes.size() - 1)];
      if (path.selected.empty()) path.selected = lanes;
      part = components->getBase();
      path.accessed = components->isArrow() ? part->getType()->getPointeeType() : part->getType();
      if (components->isArrow()) path.pointer = part;
    } else if (element && element->getBase()->getType()->isVectorType()) {
      path.lane_index = element->getIdx();
      part = element->getBase();
      path.accessed = part->getType();
    } else if (element || (unary && unary->getOpcode() == clang::UO_Deref)) {
      path.root = part;
      path.pointer = element ? element->getBase() : unary->getSubExpr();
    } else {
      path.root = part;
      break;
    }
  }
  return path;
}

bool is_data(clang::QualType type) { return type->isScalarType() || type->isVectorType() || type->isRecordType(); }

/// The type of `lvalue` with none of its qualifiers.
std::string type_of(const std::string& lvalue) { return "__typeof__(CLSAN_VALUE(" + lvalue + "))"; }

std::string zero(const std::string& name, const std::string& lvalue) { return type_of(lvalue) + " " + name + " = 0; "; }

std::string empty_record(const std::string& lvalue) { return "(" + type_of(lvalue) + "){}"; }

bool is_used(const clang::Expr& value, const clang::ParentMap& parents) {
  const clang::Stmt* parent = parents.getParent(&value);
  return llvm::isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(parent) ||
         llvm::isa_and_nonnull<clang::StmtExpr>(parents.getParent(parent));
}

}  // namespace

bool FunctionRewriter::is_in_its_array(const clang::ArraySubscriptExpr& element) {
  const clang::Expr* array = array_of(element);
  const auto* type = array ? context_.getAsConstantArrayType(array->getType()) : nullptr;
  const auto range = type ? ranges_.of(element.getIdx()) : std::nullopt;
  if (!range || static_cast<std::uint64_t>(range->high) >= type->getZExtSize()) {
    traits.checks_arrays |= type != nullptr;
    return false;
  }
  traits.relies_on_group |= range->relies_on_group;
  return true;
}

bool FunctionRewriter::is_proven(const clang::Expr* lvalue) {
  const Path path = path_of(lvalue, context_);
  if (const auto* vector = path.lane_index ? path.accessed->getAs<clang::VectorType>() : nullptr) {
    const auto range = ranges_.of(path.lane_index);
    if (!range || range->relies_on_group || range->high >= vector->getNumElements()) return false;
  }
  if (!path.pointer) return true;
  const auto* element = llvm::dyn_cast_or_null<clang::ArraySubscriptExpr>(path.root);
  return element && array_of(*element) && is_proven(array_of(*element)) && is_in_its_array(*element);
}

std::uint32_t FunctionRewriter::add_site(const clang::Expr* at) {
  unit_.twin.sites.push_back({.position = unit_.frontend.position(at->getSourceRange())});
  return static_cast<std::uint32_t>(unit_.twin.sites.size() - 1);
}

std::uint32_t FunctionRewriter::add_site(const clang::Expr* at, Use use, const Bytes& bytes) {
  clang::QualType element = context_.removeAddrSpaceQualType(bytes.element).getUnqualifiedType();
  unit_.twin.sites.push_back({.position = unit_.frontend.position(at->getSourceRange()),
                              .reads = use != Use::write,
                              .writes = use != Use::read,
                              .is_image = element->isImageType(),
                              .size = bytes.size,
                              .alignment = bytes.alignment,
                              .element_type = element.getAsString(context_.getPrintingPolicy()),
                              .element_size = element->isImageType() ? 0 : size_of(element),
                              .is_atomic = bytes.is_atomic,
                              .is_volatile = bytes.element.isVolatileQualified() ||
                                             (!bytes.whole.isNull() && bytes.whole.isVolatileQualified())});
  return static_cast<std::uint32_t>(unit_.twin.sites.size() - 1);
}

std::string FunctionRewriter::check(const clang::Expr* at, Use use, const Bytes& bytes) {
  const std::uint64_t alignment = bytes.alignment > unit_.survey.loosest_cast ? bytes.alignment : 1;
  const std::uint32_t site = add_site(at, use, bytes);
  const std::string where = bytes.bounds + ", " + bytes.address + ", " + std::to_string(bytes.size);
  std::string checked = "clsan_check(clsan, " + std::to_string(site) + ", " + std::to_string(static_cast<int>(use)) +
                        ", " + where + ", " + std::to_string(alignment) + ")";
  ++traits.checks;
  if (!is_tracked(bytes.element)) return checked;
  return "(" + checked + " && " + track(site, use, bytes, "clsan_is_outside(" + where + ")") + ")";
}

std::optional<FunctionRewriter::Place> FunctionRewriter::place(const clang::Expr* lvalue, Use use,
                                                               const std::string& digest) {
  if (!is_data(lvalue->getType())) return std::nullopt;
  const Path path = path_of(lvalue, context_);
  const clang::QualType pointee = path.pointer ? path.pointer->getType()->getPointeeType() : path.root->getType();
  const bool needs_check = !is_proven(lvalue);
  // Of the memory that a twin can prove things about, only local variables have cells.
  if (!needs_check && (!is_tracked(pointee) || pointee.getAddressSpace() != clang::LangAS::opencl_local))
    return std::nullopt;
  const bool is_object = !path.pointer || llvm::isa_and_nonnull<clang::ArraySubscriptExpr>(path.root);
  const std::string bounds = is_object ? origin_of_object(path.root, true) : origin(path.pointer);
  if (bounds == kUnknownBounds) return std::nullopt;

  const auto alignment_of = [&](clang::QualType type) { return context_.getTypeAlignInChars(type).getQuantity(); };
  const bool is_loose =
      alignment_of(pointee) < alignment_of(pointee.getCanonicalType()) || (path.root && lies_in_packed(path.root));
  const std::string pointer = fresh("at");
  const std::string root = path.root ? "(" + text(path.root) + ")" : "*(" + text(path.pointer) + ")";
  Place found{.setup = "__auto_type " + pointer + " = &" + root + "; ", .name = "(*" + pointer + ")" + path.selection};
  if (is_loose) {
    found.setup += "typedef __typeof__(*" + pointer + ") __attribute__((aligned(1))) " + pointer + "_loose; ";
    found.name = "(*(" + pointer + "_loose*)" + pointer + ")" + path.selection;
  }

  Bytes bytes{
      .bounds = bounds,
      .address = address_of(context_, pointer, context_.getPointerType(pointee)) + " + " + std::to_string(path.offset),
      .size = size_of(path.accessed),
      .alignment =
          is_loose ? 1 : static_cast<std::uint64_t>(std::min(alignment_of(path.accessed), alignment_of(pointee))),
      .element = pointee,
      .whole = path.accessed,
      .digest = digest};
  // A member of a packed struct is as aligned as its offset lets it be.
  while (path.offset % bytes.alignment != 0) bytes.alignment /= 2;
  if (const auto* vector = path.accessed->getAs<clang::VectorType>()) {
    const unsigned all = vector->getNumElements();
    bytes.size = (path.lanes == 0 ? all : std::min(path.lanes, all)) * size_of(vector->getElementType());
    for (std::uint64_t byte = 0; byte < bytes.size && !path.selected.empty(); ++byte)
      bytes.used.push_back(llvm::is_contained(path.selected, byte / size_of(vector->getElementType())));
  }
  if (path.lane_index) {
    const std::string lane = fresh("lane");
    found.setup += "const long " + lane + " = (" + text(path.lane_index) + "); ";
    found.name += "[" + lane + "]";
    if (path.selected.empty()) {
      const std::uint64_t each = size_of(lvalue->getType());
      bytes.bounds = "clsan_narrow(" + bounds + ", " + bytes.address + ", " + std::to_string(bytes.size) + ", 0)";
      bytes.address += " + " + lane + " * " + std::to_string(each);
      bytes.whole = lvalue->getType();
      bytes.size = each;
      bytes.alignment = std::min(bytes.alignment, each);
    }
  }
  if (const auto idle = idle_reads_.find(lvalue->IgnoreParens()); idle != idle_reads_.end()) bytes.idle = &idle->second;
  found.check = needs_check ? check(lvalue, use, bytes) : track(add_site(lvalue, use, bytes), use, bytes, "0");
  return found;
}

void FunctionRewriter::load(const clang::Expr* lvalue) {
  if (copied_.contains(lvalue)) return;
  const auto at = place(lvalue, Use::read);
  if (!at) return use_idle_read(lvalue, named_variable(path_of(lvalue, context_).root));
  if (lvalue->getType()->isRecordType())
    return replace(lvalue, at->setup + at->check + " ? " + at->name + " : " + empty_record(at->name));
  const std::string value = fresh("value");
  replace(lvalue,
          at->setup + zero(value, at->name) + "if (" + at->check + ") " + value + " = " + at->name + "; " + value);
}

void FunctionRewriter::note_if_copy(const clang::BinaryOperator& assignment) {
  const auto* read = dyn_cast<clang::ImplicitCastExpr>(assignment.getRHS()->IgnoreParens());
  if (!assignment.getType()->isRecordType() || !read || read->getCastKind() != clang::CK_LValueToRValue) return;
  const auto is_plain = [&](const clang::Expr* side) {
    return !lies_in_packed(side) && !idle_read_in(named_variable(path_of(side, context_).root));
  };
  if (is_plain(read->getSubExpr()) && is_plain(assignment.getLHS()) && !is_used(assignment, parents_))
    copied_.insert(read->getSubExpr());
}

// A struct goes straight from place to place. PoCL would keep a temporary for each work-item of a group, on one stack.
void FunctionRewriter::copy(const clang::BinaryOperator& assignment, const clang::Expr* from) {
  const clang::Expr* to = assignment.getLHS();
  const auto unchecked = [&](const clang::Expr* lvalue) {
    const std::string pointer = fresh("at");
    return Place{"__auto_type " + pointer + " = &(" + text(lvalue) + "); ", "(*" + pointer + ")", "1"};
  };
  const auto read = place(from, Use::read);
  const Place source = read ? *read : unchecked(from);
  const std::string readable = fresh("readable");
  const std::string stored =
      "(" + readable + " ? " + digest_of(source.name, from->getType(), size_of(from->getType())) + " : 0)";
  const auto written = place(to, Use::write, stored);
  if (!read && !written) return;
  const Place target = written ? *written : unchecked(to);
  const std::string writable = fresh("writable");
  replace(&assignment, source.setup + target.setup + "const bool " + readable + " = " + source.check + ", " + writable +
                           " = " + target.check + "; if (" + readable + " && " + writable + ") " + target.name + " = " +
                           source.name + "; else if (" + writable + ") " + target.name + " = " +
                           empty_record(target.name) + "; (void)0");
}

void FunctionRewriter::store(const clang::BinaryOperator& assignment) {
  const clang::Expr* source = assignment.getRHS();
  if (const auto* read = dyn_cast<clang::ImplicitCastExpr>(source->IgnoreParens());
      read && copied_.contains(read->getSubExpr()))
    return copy(assignment, read->getSubExpr());
  const bool updates = assignment.isCompoundAssignmentOp();
  const std::string value = fresh("value");
  const auto at = place(assignment.getLHS(), updates ? Use::both : Use::write,
                        updates ? "" : digest_of(value, {}, data_size_of(assignment.getType())));
  if (!at) return;
  const std::string stored = ") " + at->name + " = " + value + "; " + value;
  if (assignment.getType()->isRecordType())
    return replace(&assignment, saved(value, text(source)) + at->setup + "if (" + at->check + stored);

  std::string first;
  const auto save = [&](const clang::Expr* operand) {
    if (operand->isEvaluatable(context_)) return "(" + text(operand) + ")";
    std::string name = fresh("operand");
    first += saved(name, text(operand));
    return name;
  };
  const auto* product = dyn_cast<clang::BinaryOperator>(source->IgnoreParenImpCasts());
  std::string operand;
  if (updates && product && product->getOpcode() == clang::BO_Mul) {
    operand = save(product->getLHS()) + " * ";
    operand += save(product->getRHS());
  } else {
    operand = save(source);
  }

  std::string code = first + at->setup + zero(value, at->name);
  std::string allowed = at->check;
  if (updates) {
    allowed = fresh("allowed");
    code += "const bool " + allowed + " = " + at->check + "; if (" + allowed + ") " + value + " = " + at->name + "; ";
  }
  replace(&assignment,
          code + value + " " + assignment.getOpcodeStr().str() + " " + operand + "; if (" + allowed + stored);
}

void FunctionRewriter::step(const clang::UnaryOperator& operation) {
  const auto at = place(operation.getSubExpr(), Use::both);
  if (!at) return;
  const std::string value = fresh("value");
  const std::string sign = operation.isIncrementOp() ? "++" : "--";
  replace(&operation, at->setup + zero(value, at->name) + "if (" + at->check + ") " + value + " = " +
                          (operation.isPrefix() ? sign + at->name : at->name + sign) + "; " + value);
}

}  // namespace clsan::compiler
