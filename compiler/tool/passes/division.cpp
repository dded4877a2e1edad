// Finds integer divisions by zero. In effect
//
//   q = a / b;        becomes        zeros = b == 0; clsan_use_quotient(clsan, site, &zeros); q = a / (b + zeros);
//
// OpenCL leaves the quotient unspecified, so any will do. But the divisor must not stay 0, since a compiler may
// conclude from the division that it is not, and drop the check. analysis/divisions.cpp tells which quotients may go
// unused. For those the check waits, and an assignment that replaces the quotient clears `zeros`.

#include "compiler/tool/analysis/divisions.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {
namespace {

constexpr std::uint32_t kAllLanes = 0xFFFF;

class DivisionPass final : public Pass {
 public:
  explicit DivisionPass(const PassInputs& inputs) : inputs_(inputs) {}

  // In a loop, a read or an assignment may stand before the division that it bears on.
  void begin(FunctionContext& function) override {
    quotients_.reset();
    checks_.clear();
    by_variable_.clear();
    by_statement_.clear();
    for_each_evaluated(function.declaration.getBody(), [&](const clang::Stmt& node) {
      if (doubtful_divisor(node, function.ast)) plan(function, llvm::cast<clang::BinaryOperator>(node));
    });
  }

  // An operand is replaced before its assignment takes its text.
  void after(FunctionContext& function, const clang::Stmt& statement) override {
    Code clearings;
    for (const Check* each : by_statement_.lookup(&statement)) {
      if (&statement == each->fate.deadline) {
        function.append(&statement, " " + each->use(kAllLanes));
      } else {
        clearings += each->zeros + " &= " + code::spell(kAllLanes & ~replaced_lanes(function, *each, statement)) + "; ";
      }
    }
    if (const auto check = checks_.find(&statement); check != checks_.end())
      replace_divisor(function, *check->first, check->second);
    if (clearings.empty()) return;
    const Code value = function.fresh("value");
    function.replace(llvm::cast<clang::Expr>(&statement),
                     code::saved(value, function.text(&statement)) + clearings + value);
  }

  [[nodiscard]] bool follows(const clang::VarDecl* variable) const override { return by_variable_.contains(variable); }

  void read(FunctionContext& function, const clang::Expr& lvalue, const clang::VarDecl& variable) override {
    if (quotients_->may_be_passed_over(lvalue)) return;
    Code checks;
    for (const Check* each : by_variable_.at(&variable))
      checks += each->use(each->keeps_lanes ? mask_of(lvalue, function.ast) : kAllLanes);
    function.replace(&lvalue, checks + function.text(&lvalue));
  }

  /// It records what the pass `finite_math` has noted too.
  [[nodiscard]] Code kernel_epilogue() const override {
    return inputs_.request.is_lean() ? code::call("clsan_record_noted_value", code::kContext) + ";\n" : "";
  }

 private:
  struct Check {
    [[nodiscard]] Code use(std::uint32_t lanes) const {
      return code::call("clsan_use_quotient", code::kContext, site, "&" + zeros, lanes) + "; ";
    }

    std::uint32_t site = 0;
    Code zeros;                ///< The variable that has a bit for each lane whose divisor was 0.
    bool keeps_lanes = false;  ///< The lanes of the variable that it is deferred to are those of the divisor.
    Quotients::Fate fate;
  };

  static const clang::VectorType* vector_of(const clang::Expr* divisor) {
    return divisor->IgnoreParenImpCasts()->getType()->getAs<clang::VectorType>();
  }

  static std::uint32_t mask_of(const clang::Expr& lvalue, const clang::ASTContext& context) {
    std::uint32_t lanes = 0;
    for (const std::uint32_t lane : lanes_in(&lvalue, context)) lanes |= 1U << lane;
    return lanes;
  }

  static std::uint32_t replaced_lanes(const FunctionContext& function, const Check& check, const clang::Stmt& value) {
    const auto* assignment = llvm::dyn_cast<clang::BinaryOperator>(function.parents.getParent(&value));
    if (!check.fate.variable || !assignment || named_variable(assignment->getLHS())) return kAllLanes;
    return check.keeps_lanes ? mask_of(*assignment->getLHS(), function.ast) : 0;
  }

  void plan(FunctionContext& function, const clang::BinaryOperator& division) {
    const clang::Expr* divisor = division.getRHS();
    if (function.unit.proofs.in_any_group(&division).has_nonzero_divisor || checks_.contains(divisor)) return;
    if (!quotients_) quotients_.emplace(function.declaration, function.parents, function.unit.effects);
    const Quotients::Fate fate = quotients_->fate_of(division);
    if (fate.may_be_discarded) return;
    const Check& added = checks_[divisor] = {function.add_site(&division), function.fresh("zeros"),
                                             fate.keeps_lanes && vector_of(divisor), fate};
    function.prologue += "uint " + added.zeros + " = 0;\n";
    if (fate.variable) by_variable_[fate.variable].push_back(&added);
    for (const clang::Expr* value : fate.replacements) by_statement_[value].push_back(&added);
    if (fate.deadline) by_statement_[fate.deadline].push_back(&added);
  }

  static void replace_divisor(FunctionContext& function, const clang::Stmt& operand, const Check& check) {
    const auto* divisor = llvm::cast<clang::Expr>(&operand);
    const clang::VectorType* vector = vector_of(divisor);
    const Code value = function.fresh("divisor");
    std::vector<Code> bits;
    Code cures;
    for (unsigned index = 0; index < (vector ? vector->getNumElements() : 1); ++index) {
      const Code lane = vector ? value + "[" + code::spell(index) + "]" : value;
      bits.push_back("(" + lane + " == 0) << " + code::spell(index % 16));
      cures += lane + " += " + lane + " == 0; ";
    }
    const bool is_deferred = check.fate.variable || check.fate.deadline;
    function.replace(divisor, code::saved(value, function.text(divisor)) + check.zeros +
                                  (is_deferred && check.fate.is_update ? " |= " : " = ") + code::join(bits, " | ") +
                                  "; " + cures + (is_deferred ? "" : check.use(kAllLanes)) + value);
  }

  PassInputs inputs_;
  // Of the function at hand.
  std::optional<Quotients> quotients_;          ///< Once it has a division.
  std::map<const clang::Stmt*, Check> checks_;  ///< By their divisors.
  std::map<const clang::VarDecl*, std::vector<const Check*>> by_variable_;
  llvm::DenseMap<const clang::Stmt*, std::vector<const Check*>> by_statement_;  ///< Their replacements and deadlines.
};

}  // namespace

std::unique_ptr<Pass> make_division_pass(const PassInputs& inputs) { return std::make_unique<DivisionPass>(inputs); }

}  // namespace clsan::compiler
