// Finds uses of values that nothing has written. A store sets its bytes in shadow memory, but a load of unset bytes is
// no fault yet, since kernels often load a whole tile and then discard a part:
//
//   float left = tile[i - 1];
//   out[i] = i > 0 ? left : 0;
//
// The loaded value gets poison instead, as does a private variable that has not been assigned. poison_values.cpp
// follows that through expressions. This pass hands it on through assignments, declarations, calls and returns, and
// tests it where a value decides a branch or an address, or reaches a result. device/uninit.cl has the functions.

#include "compiler/tool/analysis/obliviousness.h"
#include "compiler/tool/analysis/synchronisation.h"
#include "compiler/tool/passes/compact.h"
#include "compiler/tool/passes/poison_values.h"
#include "compiler/tool/passes/table.h"
#include "device/abi/poison.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr std::size_t kMostPoisonedArguments = 15;

/// Where the context has the poison of a helper's result, which is number 0, and of its arguments.
Code passed_poison(std::size_t number) { return Code(code::kContext) + "->passed[" + code::spell(number) + "]"; }

Code passed_loan(std::size_t number) { return Code(code::kContext) + "->loans[" + code::spell(number) + "]"; }

bool is_discarded(const clang::Expr& value, const clang::ParentMap& parents) {
  const clang::Stmt* parent = parents.getParent(&value);
  return !isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(parent) && condition_of(parent) != &value &&
         !llvm::isa_and_nonnull<clang::StmtExpr>(parents.getParent(parent));
}

/// The pointer that an access goes through, or null.
const clang::Expr* pointer_behind(const clang::Expr& access, const clang::ASTContext& context) {
  if (const auto* call = dyn_cast<clang::CallExpr>(&access)) {
    const auto found =
        llvm::find_if(call->arguments(), [](const auto* each) { return each->getType()->isPointerType(); });
    return found == call->arg_end() ? nullptr : *found;
  }
  const clang::Expr* pointer = path_of(&access, context).pointer;
  const clang::Expr* array = pointer ? pointer->IgnoreParenImpCasts() : nullptr;
  return array && array->getType()->isArrayType() ? pointer_behind(*array, context) : pointer;
}

/// Follows the unwritten values of one function.
class PoisonTracker {
 public:
  PoisonTracker(FunctionContext& function, PoisonFlow& flow)
      : function_(function), flow_(flow), values_(function, flow) {
    for (const auto& [index, parameter] : llvm::enumerate(poisoned_parameters(function.declaration))) {
      const Code taken = code::call("clsan_take", "&" + passed_poison(index + 1));
      const Code entry = values_.variables.write(*parameter, 0, parameter->getType(), taken);
      function.prologue += entry + ";\n";
    }
    for (const auto& [index, parameter] : llvm::enumerate(borrowers(function.declaration)))
      values_.variables.borrow(*parameter, passed_loan(index));
  }

  [[nodiscard]] std::vector<const clang::ParmVarDecl*> borrowers(const clang::FunctionDecl& helper) const {
    std::vector<const clang::ParmVarDecl*> found;
    llvm::copy_if(helper.parameters(), std::back_inserter(found),
                  [&](const clang::ParmVarDecl* parameter) { return borrows(parameter) && flow_.reaches(parameter); });
    return found;
  }

  [[nodiscard]] std::vector<const clang::ParmVarDecl*> poisoned_parameters(const clang::FunctionDecl& helper) const {
    std::vector<const clang::ParmVarDecl*> found;
    for (const clang::ParmVarDecl* parameter : helper.parameters()) {
      const bool has_poison =
          flow_.reaches(parameter) && !borrows(parameter) && flow_.slots.of(parameter->getType()).fit_in_word();
      if (has_poison && found.size() < kMostPoisonedArguments) found.push_back(parameter);
    }
    return found;
  }

  void before(const clang::Stmt& statement) {
    const auto* expression = dyn_cast<clang::Expr>(&statement);
    if (expression) values_.before(*expression);
    const clang::Expr* condition = condition_of(&statement);
    if (condition && flow_.reaches(condition) && !isa<clang::BinaryConditionalOperator>(statement) &&
        !(expression && values_.passes_on_condition(*expression))) {
      uses_[condition] = {abi::CLSAN_AS_CONDITION};
    }
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&statement))
      uses_[element->getIdx()] = {abi::CLSAN_AS_ADDRESS};
    if (const auto* call = dyn_cast<clang::CallExpr>(&statement); call && called_builtin(*call))
      note_uses(*call, *called_builtin(*call));
  }

  void after(const clang::Stmt& statement) {
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) return declare(*declarations);
    if (const auto* exit = dyn_cast<clang::ReturnStmt>(&statement)) return leave(*exit);
    const auto* expression = dyn_cast<clang::Expr>(&statement);
    if (!expression) return;
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expression); binary && binary->isAssignmentOp())
      assign(*binary);
    if (const auto* call = dyn_cast<clang::CallExpr>(expression); call && called_helper(*call) && flow_.reaches(call)) {
      const Code result = code::call("clsan_take", "&" + passed_poison(0));
      values_.follow_with(*call, values_.temporary_for(*call) + " = " + result);
    }
    if (const auto use = uses_.find(expression); use != uses_.end()) test(*expression, use->second);
    values_.after(*expression);
  }

  void enter_helper(const clang::CallExpr& call, std::vector<Code>& steps) {
    if (!called_helper(call)) return;
    for (const auto& [index, parameter] : llvm::enumerate(poisoned_parameters(*called_helper(call)))) {
      const unsigned position = parameter->getFunctionScopeIndex();
      const Code poison = position < call.getNumArgs() ? values_.of(*call.getArg(position)) : "";
      if (!poison.empty()) steps.push_back(passed_poison(index + 1) + " = " + poison);
    }
    for (const auto& [index, parameter] : llvm::enumerate(borrowers(*called_helper(call))))
      steps.push_back(passed_loan(index) + " = " +
                      values_.variables.lend(*call.getArg(parameter->getFunctionScopeIndex())));
  }

  void guard(GuardedAccess& access) {
    ShadowUpdate& update = *access.shadow;
    const clang::Expr* pointer = pointer_behind(*access.expression, function_.ast);
    if (const Code poison = pointer ? values_.of(*pointer) : ""; !poison.empty())
      update.then.push_back(use(access.site, abi::CLSAN_AS_ADDRESS, "1", poison));
    const auto* assignment = llvm::dyn_cast_or_null<clang::BinaryOperator>(
        access.writes ? function_.parents.getParentIgnoreParens(access.expression) : nullptr);
    const bool is_call = isa<clang::CallExpr>(access.expression);
    const bool is_transfer = as_call_of(Builtin::Kind::vector_transfer, access.expression);
    if (is_call && !is_transfer) {
      // An exchange is how kernels store atomically.
      return mark(update, access.reads && !access.exchanges, access.writes);
    }
    if (!access.writes) {
      mark(update, false, false);
      return load(access);
    }
    // An update in local memory may still be discarded, and leaves unwritten what was so. One in a buffer is a result.
    const bool uses_old_value = access.reads && (!assignment || keeps_poison(*assignment));
    const bool is_local = is_in_local_memory(access.element);
    mark(update, access.reads && !is_local, !(uses_old_value && is_local));
    if (is_transfer) return store(access, values_.of(*llvm::cast<clang::CallExpr>(access.expression)->getArg(0)));
    if (assignment) store(access, shared_with_user(*assignment, values_.stored_by(*assignment)));
  }

 private:
  struct Use {
    abi::clsan_Use as;
    std::uint32_t slots = UINT32_MAX;
  };

  static void mark(ShadowUpdate& update, bool needs, bool sets) {
    if (needs) update.how.emplace_back("CLSAN_NEEDS");
    update.how.emplace_back(sets ? "CLSAN_SETS" : "0");
  }

  static Code use(std::uint32_t site, abi::clsan_Use as, const Code& slots, const Code& poison) {
    return code::call("clsan_use", code::kContext, abi::clsan_pack_use(site, as), slots, poison);
  }

  void test(const clang::Expr& value, const Use& how) {
    const Code poison = values_.of(value);
    if (poison.empty()) return;
    const std::uint32_t slots = flow_.slots.of(value.getType()).used & how.slots;
    values_.follow_with(value, use(function_.add_site(&value), how.as, spell_slots(slots), poison));
  }

  void note_uses(const clang::CallExpr& call, const Builtin& builtin) {
    const unsigned last = call.getNumArgs() - 1;
    if (builtin.kind == Builtin::Kind::vector_transfer) uses_[call.getArg(last - 1)] = {abi::CLSAN_AS_ADDRESS};
    const bool is_image = builtin.kind == Builtin::Kind::image_transfer;
    // The first guess for a compare-and-swap may be anything.
    if (!is_image && builtin.kind != Builtin::Kind::print &&
        (builtin.kind != Builtin::Kind::atomic || builtin.compares))
      return;
    for (const auto& [index, argument] : llvm::enumerate(call.arguments())) {
      if (argument->getType()->isPointerType()) continue;
      const bool is_coordinate = is_image && (builtin.reads || index != last);
      // An image need not have more than one dimension or channel.
      uses_[argument] = {is_coordinate ? abi::CLSAN_AS_ADDRESS : abi::CLSAN_AS_RESULT, is_image ? 1 : UINT32_MAX};
    }
  }

  struct Moved {
    SlotBytes bytes;
    llvm::SmallVector<std::uint32_t> lanes;  ///< If it names some of a vector.
  };

  /// Absent if the access has no slots that can be told apart.
  std::optional<Moved> moved_by(const GuardedAccess& access) {
    if (isa<clang::CallExpr>(access.expression)) {
      const std::uint64_t unit = size_of(access.element, function_.ast);
      return Moved{{low_slots(access.size / unit), low_slots(access.size / unit), unit}};
    }
    const auto bytes = flow_.slots.bytes_of(access.whole);
    if (!bytes) return std::nullopt;
    if (access.swizzled.empty()) return Moved{*bytes};
    const auto lanes = lanes_in(access.expression, function_.ast);
    if (lanes.empty()) return std::nullopt;
    return Moved{{slots_of_lanes(lanes), slots_of_lanes(lanes), bytes->unit}, lanes};
  }

  static Code spell(const SlotBytes& bytes) {
    return code::spell(bytes.starts) + "UL, " + spell_slots(bytes.slots) + ", " + code::spell(bytes.unit);
  }

  void load(GuardedAccess& access) {
    const auto moved = flow_.reaches(access.expression) ? moved_by(access) : std::nullopt;
    if (!moved) return;
    ShadowUpdate& update = *access.shadow;
    update.finds_poison = true;
    const Code poison = has_compact_guard(function_, access)
                            ? Code(code::kContext) + "->loaded"
                            : code::call("clsan_loaded", code::kContext, access.site, access.bounds, access.address,
                                         spell(moved->bytes));
    update.then.push_back(values_.temporary_for(*access.expression, moved->lanes) + " = " + poison);
  }

  void store(GuardedAccess& access, Code poison) {
    const auto moved = poison.empty() ? std::nullopt : moved_by(access);
    if (!moved) return;
    std::vector<Code>& then = access.shadow->then;
    if (!moved->lanes.empty()) poison = scatter_lanes(poison, moved->lanes);
    Code slots = spell_slots(moved->bytes.slots);
    if (may_be_global(access.element) && may_be_local(access.element)) {
      const Code kept = values_.temporary();
      then.push_back(kept + " = " + poison);
      poison = kept;
      slots = code::call("clsan_if_in_buffer", access.bounds, slots);
    }
    if (may_be_global(access.element)) then.push_back(use(access.site, abi::CLSAN_AS_RESULT, slots, poison));
    if (may_be_local(access.element)) {
      access.shadow->spoils_by = moved->bytes.unit;
      then.push_back(code::call("clsan_store_in_local", code::kContext, access.bounds, access.address,
                                spell(moved->bytes), access.is_outside(), poison));
    }
  }

  /// The poison of what an assignment stores, in a form that also keeps it for a user of the assignment's value.
  Code shared_with_user(const clang::BinaryOperator& assignment, const Code& poison) {
    if (poison.empty() || is_discarded(assignment, function_.parents)) return poison;
    return "(" + values_.temporary_for(assignment) + " = " + poison + ")";
  }

  void assign(const clang::BinaryOperator& assignment) {
    if (!values_.variables.has(*assignment.getLHS())) return;
    const Code poison = shared_with_user(assignment, values_.stored_by(assignment));
    const Code update = values_.variables.write(*assignment.getLHS(), poison);
    if (!is_discarded(assignment, function_.parents)) return values_.follow_with(assignment, update);
    function_.replace(&assignment, function_.text(&assignment) + "; " + update);
  }

  void declare(const clang::DeclStmt& statement) {
    const bool is_in_block = isa<clang::CompoundStmt>(function_.parents.getParent(&statement));
    Code ahead;
    Code behind;
    for (const clang::Decl* declaration : statement.decls()) {
      if (!flow_.reaches(declaration) || !isa<clang::VarDecl>(declaration)) continue;
      const auto& variable = *llvm::cast<clang::VarDecl>(declaration);
      const clang::Expr* first = variable.getInit();
      const Code reset = values_.variables.reset(variable);
      const Code update = first ? initialise(variable, 0, *first) : "";
      if (!is_in_block) {
        values_.follow_with(*first, update.empty() ? reset : update + "(void)0");
        continue;
      }
      ahead += reset + "; ";
      if (update.empty()) continue;
      // The next initialiser may use the variable.
      const bool can_wait = declaration == *std::prev(statement.decl_end()) || isa<clang::InitListExpr>(first);
      can_wait ? void(behind += update) : values_.follow_with(*first, update + "(void)0");
    }
    if (ahead.empty()) return;
    TokenStream& tokens = function_.unit.tokens;
    const std::size_t begin = tokens.index(statement.getBeginLoc());
    const std::size_t end = tokens.index(statement.getEndLoc());
    tokens.replace({begin, begin}, ahead + tokens.text({begin, begin}));
    if (!behind.empty()) tokens.replace({end, end}, "; " + behind);
  }

  /// Statements that give a variable, from this slot on, the poison of an initialiser.
  Code initialise(const clang::VarDecl& variable, std::uint64_t slot, const clang::Expr& value) {
    const auto* list = dyn_cast<clang::InitListExpr>(&value);
    if (!list || list->getType()->isVectorType()) {
      const Code poison = values_.of(value);
      return poison.empty() ? "" : values_.variables.write(variable, slot, value.getType(), poison) + "; ";
    }
    Code all;
    for (const auto& [offset, part] : flow_.slots.parts_of(*list)) all += initialise(variable, slot + offset, *part);
    return all;
  }

  void leave(const clang::ReturnStmt& exit) {
    if (!exit.getRetValue() || !flow_.reaches(&function_.declaration)) return;
    const Code poison = values_.of(*exit.getRetValue());
    if (!poison.empty()) values_.follow_with(*exit.getRetValue(), passed_poison(0) + " = " + poison);
  }

  FunctionContext& function_;
  PoisonFlow& flow_;
  PoisonValues values_;
  std::map<const clang::Expr*, Use> uses_;
};

class UninitPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    const Frontend& unit = function.unit.frontend;
    PoisonFlow& flow = flows_.try_emplace(&unit, unit, function.unit.module).first->second;
    tracker_.emplace(function, flow);
    if (is_kernel(function.declaration))
      oblivious_[function.name] = obliviousness_.of(function.declaration, flow, function.unit.effects);
    most_arguments_ = std::max(most_arguments_, tracker_->poisoned_parameters(function.declaration).size());
    most_loans_ = std::max(most_loans_, tracker_->borrowers(function.declaration).size());
  }

  void before(FunctionContext& /*function*/, const clang::Stmt& statement) override { tracker_->before(statement); }
  void after(FunctionContext& /*function*/, const clang::Stmt& statement) override { tracker_->after(statement); }

  void enter_helper(FunctionContext& /*function*/, const clang::CallExpr& call, std::vector<Code>& steps) override {
    tracker_->enter_helper(call, steps);
  }

  std::optional<Code> guard(FunctionContext& /*function*/, GuardedAccess& access) override {
    if (access.shadow) tracker_->guard(access);
    return std::nullopt;
  }

  void summarise(TwinKernelInfo& kernel, const std::set<std::string>& /*reached*/) override {
    if (kernel.knows_all_origins) kernel.oblivious = oblivious_[kernel.name];
  }

  [[nodiscard]] Code macros(const Twin& /*twin*/) const override {
    return code::define("CLSAN_PASSED_POISONS", 1 + most_arguments_) + code::define("CLSAN_LOANS", most_loans_);
  }

 private:
  std::map<const Frontend*, PoisonFlow> flows_;
  std::optional<PoisonTracker> tracker_;  ///< Of the function at hand.
  ObliviousnessAnalysis obliviousness_;
  std::map<std::string, std::optional<Obliviousness>> oblivious_;  ///< By kernel.
  std::size_t most_arguments_ = 0;
  std::size_t most_loans_ = 0;
};

}  // namespace

std::unique_ptr<Pass> make_uninit_pass(const PassInputs& /*inputs*/) { return std::make_unique<UninitPass>(); }

}  // namespace clsan::compiler
