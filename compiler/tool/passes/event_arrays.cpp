// Checks the uses of arrays of events. An event is no ordinary value: it cannot be copied to a temporary of just any
// kind, and its size is the driver's secret. So an element outside its array is swapped for a spare one,
//
//   done[k] = copy(...);        becomes, in effect,        *(is_inside(done + k) ? done + k : &spare) = copy(...);
//
// and a wait is given the number of its events that lie inside. device/event_arrays.cl has the check.

#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"
#include "compiler/tool/rewrite/index_proofs.h"

namespace clsan::compiler {
namespace {

/// Whether the wait is for a constant number of events, which a variable that it names has room for.
bool awaits_whole_variable(const clang::CallExpr& wait, const clang::ASTContext& context) {
  const clang::Expr* list = wait.getArg(1)->IgnoreParenImpCasts();
  const auto* address = llvm::dyn_cast<clang::UnaryOperator>(list);
  const bool is_address = address && address->getOpcode() == clang::UO_AddrOf;
  const clang::VarDecl* variable = named_variable(is_address ? address->getSubExpr() : list);
  const auto count = wait.getArg(0)->getIntegerConstantExpr(context);
  if (!variable || !count) return false;
  const auto* array = context.getAsConstantArrayType(variable->getType());
  return (array || is_address) && count->getLimitedValue() <= (array ? array->getZExtSize() : 1);
}

class EventArraysPass final : public Pass {
 public:
  void after(FunctionContext& function, const clang::Stmt& statement) override {
    const auto* event = llvm::dyn_cast<clang::Expr>(&statement);
    if (!event || !event->getType()->isEventT() || event != event->IgnoreParens()) return;
    if (!last_step_of(event, function.ast).base_is_pointer) return;
    const clang::Stmt* user = function.parents.getParentIgnoreParens(event);
    if (llvm::isa_and_nonnull<clang::UnaryOperator>(user) || prove_in_bounds(function, event)) return;
    const Code bounds = function.provenance.origin_of_object(event, false);
    if (bounds == code::kUnknownBounds) return;
    const auto* assignment = llvm::dyn_cast_or_null<clang::BinaryOperator>(user);
    const bool writes = assignment && assignment->getLHS()->IgnoreParens() == event;
    const Code pointer = function.fresh("at");
    const Code spare = function.fresh("spare");
    function.prologue += "event_t " + spare + " = 0;\n";
    const Code inside = check(function, *event, event->getType(), writes, bounds, pointer, "1");
    const Code chosen = code::block(code::saved(pointer, "&(" + function.text(event) + ")") + inside + " ? " + pointer +
                                    " : &" + spare);
    function.unit.tokens.replace(event, "(*" + chosen + ")");
  }

  void call(FunctionContext& function, const clang::CallExpr& call, const Builtin* builtin) override {
    if (!builtin || builtin->kind != Builtin::Kind::wait_for_copies || awaits_whole_variable(call, function.ast))
      return;
    // The list is evaluated a second time, for the check.
    const clang::Expr* list = call.getArg(1);
    if (list->HasSideEffects(function.ast)) return;
    const Code bounds = function.provenance.origin(list, false);
    if (bounds == code::kUnknownBounds || bounds == code::kNullBounds) return;
    const Code pointer = function.fresh("at");
    const Code count = "(" + function.text(call.getArg(0)) + ")";
    function.replace(call.getArg(0),
                     code::saved(pointer, function.text(list)) +
                         check(function, call, list->getType()->getPointeeType(), false, bounds, pointer, count));
  }

  [[nodiscard]] Code macros(const Twin& /*twin*/) const override {
    return code::define("CLSAN_CHECKS_EVENT_ARRAYS", has_checks_);
  }

 private:
  /// An expression for how many of the events lie inside.
  Code check(FunctionContext& function, const clang::Expr& at, clang::QualType event, bool writes, const Code& bounds,
             const Code& pointer, const Code& count) {
    has_checks_ = true;
    const std::uint64_t size = size_of(event, function.ast);
    const std::uint32_t site =
        function.add_site({.expression = &at, .reads = !writes, .writes = writes, .size = size, .element = event});
    const Code address = code::address_of(pointer, event, function.ast);
    // A driver's sizeof need not be the distance between its events.
    const Code stride = code::address_of(pointer + " + 1", event, function.ast) + " - " + address;
    return code::call("clsan_check_events", code::kContext, site, bounds, address, stride, size, count);
  }

  bool has_checks_ = false;
};

}  // namespace

std::unique_ptr<Pass> make_event_arrays_pass(const PassInputs& /*inputs*/) {
  return std::make_unique<EventArraysPass>();
}

}  // namespace clsan::compiler
