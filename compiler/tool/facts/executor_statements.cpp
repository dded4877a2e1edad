#include <utility>

#include "compiler/tool/analysis/counted_loop.h"
#include "compiler/tool/analysis/divisions.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/executor.h"
#include "compiler/tool/facts/provable.h"

namespace clsan::compiler {
namespace {

using namespace clang;
using Op = Formula::Op;

constexpr std::size_t most_steps = 20'000;
constexpr std::size_t most_guards = 32;
constexpr unsigned deepest_call = 4;

}  // namespace

SymbolicExecutor::SymbolicExecutor(const Frontend& frontend, EffectCache& effects, KernelFacts& facts, Finds finds)
    : frontend_(frontend),
      context_(frontend.context()),
      effects_(effects),
      facts_(facts),
      finds_possible_(finds == Finds::possible) {}

std::vector<SymbolicExecutor::Value> SymbolicExecutor::arguments_of(const FunctionDecl& kernel) const {
  std::vector<Value> arguments(kernel.getNumParams());
  for (unsigned index = 0; index < arguments.size(); ++index) {
    const QualType type = kernel.getParamDecl(index)->getType();
    if (type->isPointerType()) arguments[index] = {SymbolicValue::constant(0), index};
    if (const auto integer = integer_type(type)) arguments[index] = {SymbolicValue(Op::argument, *integer, {}, index)};
  }
  return arguments;
}

void SymbolicExecutor::execute_kernel(const FunctionDecl& kernel) {
  kernel_ = &kernel;
  facts_.lists_all_accesses = true;
  execute_helper(kernel, arguments_of(kernel));
}

// A variable that is never assigned keeps what it was made from. If that was only such variables and the work-item's
// ids, then no path to it and no iteration can give it another value.
std::map<const VarDecl*, SymbolicValue> SymbolicExecutor::find_invariants(const FunctionDecl& kernel) {
  kernel_ = call_.function = &kernel;
  const Effects& body = effects_.of(kernel.getBody());
  const auto is_constant = [&](const VarDecl* variable) {
    return variable && is_followed(variable) && integer_type(variable->getType()) && !body.assigned.contains(variable);
  };
  const std::vector<Value> arguments = arguments_of(kernel);
  for (const ParmVarDecl* parameter : kernel.parameters()) {
    if (is_constant(parameter)) store({parameter}, arguments[parameter->getFunctionScopeIndex()]);
  }
  for_each_evaluated(kernel.getBody(), [&](const Stmt& node) {
    const auto* declarations = dyn_cast<DeclStmt>(&node);
    if (!declarations || steps_ > most_steps) return;
    for (const Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (!is_constant(variable) || !variable->hasInit() || !effects_.of(variable->getInit()).assigned.empty())
        continue;
      const Value value = evaluate(variable->getInit());
      if (std::exchange(path_.live, true)) store({variable}, value);
      path_.guards.clear();
    }
  });
  std::map<const VarDecl*, SymbolicValue> invariants;
  for (const auto& [variable, value] : path_.variables) {
    if (value.number) invariants[variable] = value.number;
  }
  return invariants;
}

bool SymbolicExecutor::proceed() {
  if (++steps_ > most_steps || (finds_possible_ && !facts_.lists_all_accesses)) give_up();
  return path_.live;
}

void SymbolicExecutor::give_up() {
  path_.live = false;
  call_.lost_a_path = true;
  facts_.lists_all_accesses = false;
}

void SymbolicExecutor::assume(const SymbolicValue& condition) {
  if (const auto value = condition.constant_value()) {
    path_.live &= *value != 0;
  } else if (!condition && finds_possible_) {
    assume(unknown(SymbolicValue::truth));
  } else if (!condition || path_.guards.size() == most_guards) {
    give_up();
  } else {
    path_.guards.push_back(condition);
  }
}

SymbolicValue SymbolicExecutor::guards_since(std::size_t first) const {
  if (first >= path_.guards.size()) return SymbolicValue::constant(1, SymbolicValue::truth);
  SymbolicValue all = path_.guards[first];
  while (++first < path_.guards.size())
    all = SymbolicValue(Op::logical_and, SymbolicValue::truth, {all, path_.guards[first]});
  return all;
}

void SymbolicExecutor::forget(const Effects& effects) {
  for (const VarDecl* variable : effects.assigned) path_.variables.erase(variable);
}

void SymbolicExecutor::skip(const Stmt* statement) {
  const Effects& effects = effects_.of(statement);
  forget(effects);
  if (effects.jumps()) give_up();
  facts_.lists_all_accesses = facts_.lists_all_accesses && !may_use_memory(statement);
  if (!finds_possible_) return;
  for_each_evaluated(statement, [&](const Stmt& node) {
    if (doubtful_divisor(node, context_)) facts_.divisors.reset();
  });
}

void SymbolicExecutor::execute(const Stmt* statement) {
  if (!statement || !proceed()) return;
  if (const auto* expression = dyn_cast<Expr>(statement)) {
    evaluate(expression);
  } else if (const auto* block = dyn_cast<CompoundStmt>(statement)) {
    for (const Stmt* each : block->body()) execute(each);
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
    execute(counted->getInit());
    execute_loop(*counted, counted->getCond(), counted->getBody());
  } else if (const auto* loop = dyn_cast<WhileStmt>(statement)) {
    execute_loop(*loop, loop->getCond(), loop->getBody());
  } else if (const auto* repeat = dyn_cast<DoStmt>(statement)) {
    if (constant(repeat->getCond()).constant_value() == 0 && !effects_.of(repeat->getBody()).jumps()) {
      return execute(repeat->getBody());
    }
    execute_loop(*repeat, nullptr, repeat->getBody());
  } else if (const auto* result = dyn_cast<ReturnStmt>(statement)) {
    const Value value = result->getRetValue() ? evaluate(result->getRetValue()) : Value{};
    if (path_.live) call_.returns.emplace_back(guards_since(call_.outer_guards), value);
    path_.live = false;
  } else if (const auto* attributed = dyn_cast<AttributedStmt>(statement)) {
    execute(attributed->getSubStmt());
  } else if (const auto* label = dyn_cast<LabelStmt>(statement)) {
    execute(label->getSubStmt());
  } else if (finds_possible_ && isa<BreakStmt, ContinueStmt>(statement)) {
    path_.live = false;
  } else {
    if (const auto* selection = dyn_cast<SwitchStmt>(statement)) evaluate(selection->getCond());
    skip(statement);
  }
}

SymbolicExecutor::Value SymbolicExecutor::select(const SymbolicValue& condition, const Value& then,
                                                 const Value& otherwise) {
  if (then.parameter != otherwise.parameter) return {};
  return {SymbolicValue::select(condition, then.number, otherwise.number), then.parameter};
}

SymbolicExecutor::Value SymbolicExecutor::execute_arm(const SymbolicValue& guard, const Stmt* arm) {
  assume(guard);
  if (const auto* expression = dyn_cast_or_null<Expr>(arm)) return evaluate(expression);
  execute(arm);
  return {};
}

SymbolicExecutor::Value SymbolicExecutor::branch(const SymbolicValue& condition, const Stmt* then,
                                                 const Stmt* otherwise) {
  if (!path_.live) return {};
  if (const auto value = condition.constant_value())
    return execute_arm(SymbolicValue::constant(1), *value ? then : otherwise);
  if (!condition.negated() && finds_possible_) return branch(unknown(SymbolicValue::truth), then, otherwise);
  if (!condition.negated()) {
    skip(then);
    skip(otherwise);
    return {};
  }
  const std::size_t outer = path_.guards.size();
  Path other = path_;
  Value first = execute_arm(condition, then);
  const SymbolicValue first_guards = guards_since(outer);
  std::swap(path_, other);
  Value second = execute_arm(condition.negated(), otherwise);
  if (!other.live) return second;
  if (!path_.live) {
    path_ = std::move(other);
    return first;
  }

  for (auto& [variable, value] : path_.variables) value = select(condition, other.variables[variable], value);
  const bool both_fall_through = other.guards.size() == outer + 1 && path_.guards.size() == outer + 1;
  const SymbolicValue either(Op::logical_or, SymbolicValue::truth, {first_guards, guards_since(outer)});
  path_.guards.resize(outer);
  if (!both_fall_through) assume(either);
  return select(condition, first, second);
}

void SymbolicExecutor::execute_loop(const Stmt& loop, const Expr* condition, const Stmt* body) {
  if (!path_.live) return;
  if (finds_possible_) return execute_any_iteration(loop);
  const Path before = path_;
  const bool lost_before = call_.lost_a_path;
  if (condition) assume(test(condition));
  execute(body);
  if (const auto* counted = dyn_cast<ForStmt>(&loop)) {
    path_ = before;
    execute_last_iteration(*counted);
  }
  path_ = before;
  call_.lost_a_path = lost_before;
  skip(&loop);
}

void SymbolicExecutor::execute_last_iteration(const ForStmt& loop) {
  const auto counted = as_counted(loop);
  if (!counted) return;
  const VarDecl* counter = counted->counter;
  const bool by_one = !counted->step;
  const Effects& body = effects_.of(loop.getBody());
  if (!integer_type(counter->getType()) || body.jumps() || body.assigned.contains(counter)) return;
  if (!effects_.of(counted->step).assigned.empty() || !effects_.of(counted->test).assigned.empty()) return;

  const auto wide = [](Op op, const SymbolicValue& a, const SymbolicValue& b) {
    return SymbolicValue(op, SymbolicValue::wide, {a, b});
  };
  const auto holds = [this](Op op, const SymbolicValue& a, const SymbolicValue& b) {
    assume(SymbolicValue(op, SymbolicValue::truth, {a, b}));
  };
  const bool was_last = std::exchange(in_last_iteration_, true);
  const SymbolicValue first = load({counter}).number.as(SymbolicValue::wide);
  assume(test(counted->test));
  // What is still known once the loop's variables are forgotten is the same in every iteration.
  forget(body);
  path_.variables.erase(counter);
  SymbolicValue limit = evaluate(counted->limit).number.as(SymbolicValue::wide);
  if (!counted->includes_limit) limit = wide(Op::subtract, limit, SymbolicValue::constant(1));
  const SymbolicValue step =
      by_one ? SymbolicValue::constant(1) : evaluate(counted->step).number.as(SymbolicValue::wide);
  const SymbolicValue last =
      by_one ? limit : wide(Op::subtract, limit, wide(Op::remainder, wide(Op::subtract, limit, first), step));

  // Together these rule out a counter that wraps on its way.
  if (first.constant_value() != 0) holds(Op::less_equal, SymbolicValue::constant(0), first);
  if (step.constant_value().value_or(0) <= 0) holds(Op::less, SymbolicValue::constant(0), step);
  holds(Op::less_equal, first, limit);
  const SymbolicValue value = convert(last, counter->getType());
  holds(Op::equal, value.as(SymbolicValue::wide), last);

  store({counter}, {value});
  execute(loop.getBody());
  in_last_iteration_ = was_last;
}

void SymbolicExecutor::execute_any_iteration(const Stmt& loop) {
  const auto* counted = dyn_cast<ForStmt>(&loop);
  const Expr* condition = condition_of(&loop);
  const Expr* increment = counted ? counted->getInc() : nullptr;
  const Path before = path_;
  for (const Stmt* part : std::initializer_list<const Stmt*>{condition, increment, body_of(&loop)})
    forget(effects_.of(part));
  const Path after = path_;
  // These two may run whatever the body has done.
  for (const Expr* part : {increment, isa<DoStmt>(loop) ? condition : nullptr}) {
    execute(part);
    path_ = after;
  }

  std::map<const VarDecl*, Value> changing;
  for (const VarDecl* variable : effects_.of(&loop).assigned) {
    const auto type = is_followed(variable) ? integer_type(variable->getType()) : std::nullopt;
    if (type && type->bits >= 32 && !after.variables.contains(variable)) changing[variable] = {unknown(*type)};
  }
  if (const auto shape = counted ? as_counted(*counted) : std::nullopt; shape && changing.contains(shape->counter)) {
    const auto guard = guard_of_counter(*counted, *shape, before, changing[shape->counter].number);
    path_ = after;
    if (guard) assume(guard);
  }
  path_.variables.merge(changing);
  if (condition && !isa<DoStmt>(loop)) assume(test(condition));
  execute(body_of(&loop));
  path_ = after;
  call_.lost_a_path |= effects_.of(&loop).leaves;
}

// A counter stays at or above its first value, unless a step is negative or may wrap it round.
SymbolicValue SymbolicExecutor::guard_of_counter(const ForStmt& loop, const CountedLoop& counted, const Path& before,
                                                 const SymbolicValue& now) {
  const auto first = before.variables.find(counted.counter);
  const auto type = integer_type(counted.counter->getType());
  if (!type || first == before.variables.end() || effects_.of(loop.getBody()).assigned.contains(counted.counter) ||
      !effects_.of(counted.step).assigned.empty() || !effects_.of(counted.test).assigned.empty() ||
      (counted.step && !integer_type(counted.step->getType()))) {
    return {};
  }
  const auto less = [](const SymbolicValue& a, const SymbolicValue& b) {
    return SymbolicValue(Op::less, SymbolicValue::truth, {a, b});
  };
  const SymbolicValue step = (counted.step ? evaluate(counted.step).number : SymbolicValue::constant(1)).as(*type);
  const auto greatest = static_cast<std::int64_t>(UINT64_MAX >> (64 - type->bits + (type->is_signed ? 1 : 0)));
  const SymbolicValue last_safe(Op::subtract, *type, {SymbolicValue::constant(greatest, *type), step});
  const SymbolicValue limit = evaluate(counted.limit).number;
  const auto compared = integer_type(counted.limit->getType());
  if (!compared) return {};
  // With `<` the counter stays one below the limit, so the limit itself may be one higher.
  const SymbolicValue highest =
      counted.includes_limit || counted.step ? last_safe : SymbolicValue::constant(greatest, *type);
  SymbolicValue guard(Op::less_equal, SymbolicValue::truth, {first->second.number, now});
  guard = SymbolicValue(Op::logical_or, SymbolicValue::truth, {less(highest.as(*compared), limit), guard});
  if (!counted.step) return guard;
  return SymbolicValue(Op::logical_or, SymbolicValue::truth, {less(step, SymbolicValue::constant(0, *type)), guard});
}

SymbolicExecutor::Value SymbolicExecutor::execute_helper(const FunctionDecl& helper,
                                                         const std::vector<Value>& arguments) {
  if (!path_.live) return {};
  const bool is_entered = call_.depth <= deepest_call && arguments.size() == helper.getNumParams();
  facts_.lists_all_accesses = facts_.lists_all_accesses && is_entered && is_provable(helper, finds_possible_);
  if (!is_entered) return {};
  Path outer_path = std::exchange(path_, Path{.guards = path_.guards});
  Call outer_call = std::exchange(call_, Call{&helper, call_.depth + 1, path_.guards.size()});
  for (const ParmVarDecl* parameter : helper.parameters()) {
    if (is_followed(parameter)) store({parameter}, arguments[parameter->getFunctionScopeIndex()]);
  }
  execute(helper.getBody());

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
