#include "compiler/tool/analysis/address_arithmetic.h"

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

/// What a number has to do with addresses.
struct Derivation {
  enum class Kind : std::uint8_t { unassigned, plain, address, mixed };

  bool operator==(const Derivation&) const = default;
  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  /// Of a number that may be either.
  [[nodiscard]] Derivation join(const Derivation& other) const {
    if (is(Kind::unassigned)) return other;
    return other.is(Kind::unassigned) || *this == other ? *this : Derivation{Kind::mixed};
  }
  /// Of a number that is computed from this one, and is no address.
  [[nodiscard]] Derivation blurred() const { return is(Kind::address) ? Derivation{Kind::mixed} : *this; }

  Kind kind = Kind::unassigned;
  const clang::CastExpr* start = nullptr;  ///< Of an address.
};

/// Gives each integer variable one Derivation, which holds for all that is ever assigned to it.
class Derivations {
 public:
  using Kind = Derivation::Kind;

  Derivations(const clang::FunctionDecl& function, const std::set<const clang::VarDecl*>& aliased)
      : context_(function.getASTContext()) {
    for (const clang::VarDecl* variable : aliased) variables_[variable] = {Kind::plain};
    for (const clang::VarDecl* parameter : function.parameters()) variables_[parameter] = {Kind::plain};
    while (std::exchange(has_changed_, false))
      for_each_evaluated(function.getBody(), [&](const clang::Stmt& part) { note_assignments(part); });
  }

  Derivation of(const clang::Expr* number) {
    const Derivation found = of_any_width(number->IgnoreParens());
    return has_room_for_address(number) ? found : found.blurred();
  }

 private:
  void note_assignments(const clang::Stmt& statement) {
    if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&statement); binary && binary->isAssignmentOp())
      assign(named_variable(binary->getLHS()), binary->isCompoundAssignmentOp() ? binary : binary->getRHS());
    const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(&statement);
    if (!declarations) return;
    for (const clang::Decl* declaration : declarations->decls()) {
      if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) assign(variable, variable->getInit());
    }
  }

  void assign(const clang::VarDecl* variable, const clang::Expr* value) {
    if (!variable || !value || !variable->getType()->isIntegerType() || !is_private_variable(*variable)) return;
    // Addresses too begin as 0, until there is something for them to lead to.
    const bool is_zero = is_null(value, context_);
    const Derivation assigned = is_zero ? Derivation{} : of(value);
    Derivation& known = variables_[variable];
    const Derivation joined = known.join(assigned);
    has_changed_ |= std::exchange(known, joined) != joined;
  }

  Derivation of_any_width(const clang::Expr* number) {
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(number)) {
      if (cast->getCastKind() == clang::CK_PointerToIntegral) return {Kind::address, cast};
      return of(cast->getSubExpr());
    }
    if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(number)) return of_binary(*binary);
    if (const clang::VarDecl* variable = named_variable(number); variable && is_private_variable(*variable))
      return variables_[variable];
    Derivation all{Kind::plain};
    for (const clang::Stmt* child : number->children()) {
      const auto* part = llvm::dyn_cast_or_null<clang::Expr>(child);
      if (part && part->getType()->isIntegerType()) all = all.join(of(part).blurred());
    }
    return all;
  }

  Derivation of_binary(const clang::BinaryOperator& binary) {
    if (binary.getLHS()->getType()->isPointerType()) return {binary.isAdditiveOp() ? Kind::mixed : Kind::plain};
    const clang::BinaryOperatorKind op = binary.isCompoundAssignmentOp()
                                             ? clang::BinaryOperator::getOpForCompoundAssignment(binary.getOpcode())
                                             : binary.getOpcode();
    const Derivation left = of(binary.getLHS());
    const Derivation right = of(binary.getRHS());
    const bool moves_left = op == clang::BO_Add || (op == clang::BO_Sub && is_offset(binary.getRHS())) ||
                            (op == clang::BO_And && clears_low_bits(binary.getRHS()));
    const auto is_unrelated = [](const Derivation& other) {
      return other.is(Kind::plain) || other.is(Kind::unassigned);
    };
    if (left.is(Kind::address) && moves_left && is_unrelated(right)) return left;
    if (right.is(Kind::address) && op == clang::BO_Add && is_unrelated(left)) return right;
    return left.blurred().join(right.blurred());
  }

  [[nodiscard]] bool has_room_for_address(const clang::Expr* number) const {
    return number->getType()->isIntegerType() &&
           context_.getTypeSize(number->getType()) >= context_.getTypeSize(context_.getSizeType());
  }

  /// Whether it cannot be an address that the host has passed as a number.
  [[nodiscard]] bool is_offset(const clang::Expr* number) const {
    number = number->IgnoreParenCasts();
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(number);
    return !has_room_for_address(number) || number->isIntegerConstantExpr(context_) ||
           (binary && (binary->isMultiplicativeOp() || binary->isShiftOp()));
  }

  /// As `~15` and `-alignment` do.
  static bool clears_low_bits(const clang::Expr* mask) {
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(mask->IgnoreParenCasts());
    return unary && (unary->getOpcode() == clang::UO_Not || unary->getOpcode() == clang::UO_Minus);
  }

  clang::ASTContext& context_;
  std::map<const clang::VarDecl*, Derivation> variables_;
  bool has_changed_ = true;
};

}  // namespace

AddressArithmetic::AddressArithmetic(const clang::FunctionDecl& function,
                                     const std::set<const clang::VarDecl*>& aliased) {
  std::vector<const clang::CastExpr*> to_pointers;
  bool makes_numbers = false;
  for_each_evaluated(function.getBody(), [&](const clang::Stmt& part) {
    const auto* cast = llvm::dyn_cast<clang::ExplicitCastExpr>(&part);
    if (cast && cast->getCastKind() == clang::CK_IntegralToPointer) to_pointers.push_back(cast);
    makes_numbers |= cast && cast->getCastKind() == clang::CK_PointerToIntegral;
  });
  if (to_pointers.empty() || !makes_numbers) return;

  const auto space_of_pointee = [](const clang::Expr* pointer) {
    return pointer->getType()->getPointeeType().getAddressSpace();
  };
  Derivations derivations{function, aliased};
  for (const clang::CastExpr* cast : to_pointers) {
    const clang::CastExpr* start = derivations.of(cast->getSubExpr()).start;
    if (!start || !may_be_same_space(space_of_pointee(start->getSubExpr()), space_of_pointee(cast))) continue;
    starts_[cast] = start;
    used_.insert(start);
  }
}

const clang::CastExpr* AddressArithmetic::start_of(const clang::Expr& cast) const {
  const auto found = starts_.find(&cast);
  return found == starts_.end() ? nullptr : found->second;
}

}  // namespace clsan::compiler
