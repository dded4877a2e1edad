#include <utility>

#include "compiler/tool/facts/provable.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/executor.h"

namespace clsan::compiler {
namespace {

using namespace clang;
using Op = Formula::Op;

constexpr std::size_t most_steps = 20'000;
constexpr std::size_t most_guards = 32;
constexpr unsigned deepest_call = 4;

}  // namespace

Walker::Walker(const Frontend& frontend, EffectCache& effects, KernelFacts& facts)
    : frontend_(frontend), context_(frontend.context()), effects_(effects), facts_(facts) {}

void Walker::walk_kernel(const FunctionDecl& kernel) {
  std::vector<Value> arguments(kernel.getNumParams());
  for (unsigned index = 0; index < arguments.size(); ++index) {
    const QualType type = kernel.getParamDecl(index)->getType();
    if (type->isPointerType()) arguments[index] = {Term::constant(0), index};
    if (const auto integer = integer_type(type)) arguments[index] = {Term(Op::argument, *integer, {}, index)};
  }
  facts_.lists_all_accesses = true;
  walk_helper(kernel, arguments);
}

bool Walker::proceed() {
  if (++steps_ > most_steps) give_up();
  return path_.live;
}

void Walker::give_up() {
  path_.live = false;
  call_.lost_a_path = true;
  facts_.lists_all_accesses = false;
}

void Walker::assume(const Term& condition) {
  if (const auto value = condition.constant_value()) {
    path_.live &= *value != 0;
  } else if (!condition || path_.guards.size() == most_guards) {
    give_up();
  } else {
    path_.guards.push_back(condition);
  }
}

Term Walker::guards_since(std::size_t first) const {
  if (first >= path_.guards.size()) return Term::constant(1, Term::truth);
  Term all = path_.guards[first];
  while (++first < path_.guards.size()) all = Term(Op::logical_and, Term::truth, {all, path_.guards[first]});
  return all;
}

void Walker::forget(const Effects& effects) {
  for (const VarDecl* variable : effects.assigned) path_.variables.erase(variable);
}

void Walker::skip(const Stmt* statement) {
  const Effects& effects = effects_.of(statement);
  forget(effects);
  if (effects.jumps()) give_up();
  facts_.lists_all_accesses = facts_.lists_all_accesses && !may_use_memory(statement);
}

void Walker::walk(const Stmt* statement) {
  if (!statement || !proceed()) return;
  if (const auto* expression = dyn_cast<Expr>(statement)) {
    evaluate(expression);
  } else if (const auto* block = dyn_cast<CompoundStmt>(statement)) {
    for (const Stmt* each : block->body()) walk(each);
  } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (!variable) continue;
      const Value value = variable->hasInit() ? evaluate(variable->getInit()) : Value{};
      if (is_followed(variable)) store({variable}, value);
    }
  } else if (const auto* choice = dyn_cast<IfStmt>(statement)) {
    branch(test(choice->getCond()), choice->getThen(), choice->getElse());
  } else if (const auto* counted = dyn_cast<ForStmt>(statement)) {
    walk(counted->getInit());
    walk_loop(*counted, counted->getCond(), counted->getBody());
  } else if (const auto* loop = dyn_cast<WhileStmt>(statement)) {
    walk_loop(*loop, loop->getCond(), loop->getBody());
  } else if (const auto* repeat = dyn_cast<DoStmt>(statement)) {
    if (constant(repeat->getCond()).constant_value() == 0 && !effects_.of(repeat->getBody()).jumps()) {
      return walk(repeat->getBody());
    }
    walk_loop(*repeat, nullptr, repeat->getBody());
  } else if (const auto* result = dyn_cast<ReturnStmt>(statement)) {
    const Value value = result->getRetValue() ? evaluate(result->getRetValue()) : Value{};
    if (path_.live) call_.returns.emplace_back(guards_since(call_.outer_guards), value);
    path_.live = false;
  } else if (const auto* attributed = dyn_cast<AttributedStmt>(statement)) {
    walk(attributed->getSubStmt());
  } else if (const auto* label = dyn_cast<LabelStmt>(statement)) {
    walk(label->getSubStmt());
  } else {
    if (const auto* selection = dyn_cast<SwitchStmt>(statement)) evaluate(selection->getCond());
    skip(statement);
  }
}

Walker::Value Walker::select(const Term& condition, const Value& then, const Value& otherwise) {
  if (then.parameter != otherwise.parameter) return {};
  return {Term::select(condition, then.term, otherwise.term), then.parameter};
}

Walker::Value Walker::walk_arm(const Term& guard, const Stmt* arm) {
  assume(guard);
  if (const auto* expression = dyn_cast_or_null<Expr>(arm)) return evaluate(expression);
  walk(arm);
  return {};
}

Walker::Value Walker::branch(const Term& condition, const Stmt* then, const Stmt* otherwise) {
  if (!path_.live) return {};
  if (const auto value = condition.constant_value()) return walk_arm(Term::constant(1), *value ? then : otherwise);
  if (!condition.negated()) {
    skip(then);
    skip(otherwise);
    return {};
  }
  const std::size_t outer = path_.guards.size();
  Path other = path_;
  Value first = walk_arm(condition, then);
  const Term first_guards = guards_since(outer);
  std::swap(path_, other);
  Value second = walk_arm(condition.negated(), otherwise);
  if (!other.live) return second;
  if (!path_.live) {
    path_ = std::move(other);
    return first;
  }

  for (auto& [variable, value] : path_.variables) value = select(condition, other.variables[variable], value);
  const bool both_fall_through = other.guards.size() == outer + 1 && path_.guards.size() == outer + 1;
  const Term either(Op::logical_or, Term::truth, {first_guards, guards_since(outer)});
  path_.guards.resize(outer);
  if (!both_fall_through) assume(either);
  return select(condition, first, second);
}

void Walker::walk_loop(const Stmt& loop, const Expr* condition, const Stmt* body) {
  if (!path_.live) return;
  const Path before = path_;
  const bool lost_before = call_.lost_a_path;
  if (condition) assume(test(condition));
  walk(body);
  if (const auto* counted = dyn_cast<ForStmt>(&loop)) {
    path_ = before;
    walk_last_iteration(*counted);
  }
  path_ = before;
  call_.lost_a_path = lost_before;
  skip(&loop);
}

void Walker::walk_last_iteration(const ForStmt& loop) {
  if (!loop.getCond() || !loop.getInc()) return;
  const auto* bound = dyn_cast<BinaryOperator>(loop.getCond()->IgnoreParens());
  if (!bound || (bound->getOpcode() != BO_LT && bound->getOpcode() != BO_LE)) return;
  const VarDecl* counter = named_variable(bound->getLHS());
  const Effects& body = effects_.of(loop.getBody());
  if (!counter || !integer_type(counter->getType()) || body.jumps() || body.assigned.contains(counter)) return;

  const auto* increment = dyn_cast<UnaryOperator>(loop.getInc()->IgnoreParens());
  const auto* addition = dyn_cast<CompoundAssignOperator>(loop.getInc()->IgnoreParens());
  const bool by_one = increment && increment->isIncrementOp() && named_variable(increment->getSubExpr()) == counter;
  const bool by_step = addition && addition->getOpcode() == BO_AddAssign &&
                       named_variable(addition->getLHS()) == counter &&
                       effects_.of(addition->getRHS()).assigned.empty();
  if ((!by_one && !by_step) || !effects_.of(bound).assigned.empty()) return;

  const auto wide = [](Op op, const Term& a, const Term& b) { return Term(op, Term::wide, {a, b}); };
  const auto holds = [this](Op op, const Term& a, const Term& b) { assume(Term(op, Term::truth, {a, b})); };
  const bool was_last = std::exchange(in_last_iteration_, true);
  const Term first = load({counter}).term.as(Term::wide);
  assume(test(bound));
  // What is still known once the loop's variables are forgotten is the same in every iteration.
  forget(body);
  path_.variables.erase(counter);
  Term limit = evaluate(bound->getRHS()).term.as(Term::wide);
  if (bound->getOpcode() == BO_LT) limit = wide(Op::subtract, limit, Term::constant(1));
  const Term step = by_one ? Term::constant(1) : evaluate(addition->getRHS()).term.as(Term::wide);
  const Term last =
      by_one ? limit : wide(Op::subtract, limit, wide(Op::remainder, wide(Op::subtract, limit, first), step));

  // Together these rule out a counter that wraps on its way.
  if (first.constant_value() != 0) holds(Op::less_equal, Term::constant(0), first);
  if (step.constant_value().value_or(0) <= 0) holds(Op::less, Term::constant(0), step);
  holds(Op::less_equal, first, limit);
  const Term value = convert(last, counter->getType());
  holds(Op::equal, value.as(Term::wide), last);

  store({counter}, {value});
  walk(loop.getBody());
  in_last_iteration_ = was_last;
}

Walker::Value Walker::walk_helper(const FunctionDecl& helper, const std::vector<Value>& arguments) {
  if (!path_.live) return {};
  const bool is_entered = call_.depth <= deepest_call && arguments.size() == helper.getNumParams();
  facts_.lists_all_accesses = facts_.lists_all_accesses && is_entered && is_plain(helper);
  if (!is_entered) return {};
  Path outer_path = std::exchange(path_, Path{.guards = path_.guards});
  Call outer_call = std::exchange(call_, Call{&helper, call_.depth + 1, path_.guards.size()});
  for (const ParmVarDecl* parameter : helper.parameters()) {
    if (is_followed(parameter)) store({parameter}, arguments[parameter->getFunctionScopeIndex()]);
  }
  walk(helper.getBody());

  Value result;
  if (!call_.lost_a_path && !path_.live && !call_.returns.empty()) {
    result = call_.returns.back().second;
    for (const auto& [condition, value] : llvm::drop_begin(llvm::reverse(call_.returns))) {
      result = select(condition, value, result);
    }
  }
  path_ = std::move(outer_path);
  call_ = std::move(outer_call);
  return result;
}

}  // namespace clsan::compiler
