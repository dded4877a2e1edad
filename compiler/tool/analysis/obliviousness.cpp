// A kernel is data-oblivious if nothing that deep mode looks at depends on the data that it works on:
//
//   float x = alpha * in[i + shift];        `shift` matters, as it decides an address. `alpha` does not.
//   out[i] = x > 0 ? x : 0;                 The data chooses, but `x` is in the condition, so its poison counts anyway.
//   if (mask[i]) out[i] = 0;                What `mask` holds matters, like a scalar, if the kernel only reads it.
//   if (out[i] > 1) out[i] = 1;             The kernel's own output decides whether it stores, so it is not oblivious.
//
// One walk over the kernel, which enters a helper anew at each call, makes a graph of dependences. On the way it lists
// the *decisive* nodes: the address of each access outside private memory, whether such an access or a barrier runs,
// and whatever chooses between values that may have poison. Local memory, images and the buffers that the kernel writes
// all hold data. It is oblivious if no decisive node depends on that, and the arguments that they do depend on matter.
//
// The walk gives up at anything that it does not know.

#include "compiler/tool/analysis/obliviousness.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/tool/analysis/dependence_graph.h"
#include "compiler/tool/analysis/memory_access.h"
#include "compiler/tool/analysis/tested_values.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Helpers that call each other twice make the walk grow exponentially.
constexpr std::size_t kMostStepsInKernel = std::size_t{1} << 19;
constexpr std::size_t kMostStepsInProgram = std::size_t{1} << 22;
constexpr int kDeepestWalk = 2000;

struct NotOblivious : std::exception {};

bool points_to_private(const clang::Expr& pointer) {
  return space_name(pointer.getType()->getPointeeType().getAddressSpace()) == "private";
}

class DependenceWalk {
 public:
  DependenceWalk(clang::ASTContext& context, const PoisonFlow& poison, EffectCache& effects, std::size_t& steps)
      : context_(context),
        poison_(poison),
        effects_(effects),
        steps_(steps),
        last_step_(std::min(steps + kMostStepsInKernel, kMostStepsInProgram)) {}

  Obliviousness judge(const clang::FunctionDecl& kernel) {
    std::vector<Value> arguments;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) arguments.push_back(argument_of(*parameter));
    enter(kernel, arguments);

    // What decides anyway may decide of poison too.
    const llvm::BitVector only_of_poison = graph_.causes_of(decisive_if_unwritten_).reset(graph_.causes_of(decisive_));
    Obliviousness found{.needs_written_buffers = has_contents(only_of_poison)};
    if (!found.needs_written_buffers) llvm::append_range(decisive_, decisive_if_unwritten_);
    const llvm::BitVector causes = graph_.causes_of(decisive_);
    if (causes[data_]) throw NotOblivious();
    // Another twin of the kernel may round differently, and so take another way with the same contents.
    llvm::erase_if(rounded_, [&](Node node) { return !causes[node]; });
    if (has_contents(graph_.causes_of(rounded_))) throw NotOblivious();
    found.depends_on_groups = causes[groups_];
    for (const Scalar& scalar : scalars_) {
      if (causes[scalar.node]) found.scalars[scalar.parameter] |= scalar.bits;
    }
    for (const auto& [parameter, contents] : buffers_) {
      if (!causes[contents]) continue;
      if (graph_.causes_of(contents)[stores_]) throw NotOblivious();
      found.buffers.insert(parameter);
    }
    return found;
  }

 private:
  using Node = DependenceGraph::Node;
  static constexpr Node kFixed = DependenceGraph::kFixed;

  struct Value {
    Node node = kFixed;
    Node pointee = kFixed;                        ///< The contents of what a pointer may lead to.
    const clang::ParmVarDecl* copy_of = nullptr;  ///< The kernel's integer parameter that it equals.
  };

  struct Place {
    Value held;
    Node address = kFixed;
    bool is_shared = false;  ///< It may have shadow memory.
  };

  /// Code that does not always run.
  struct Region {
    Node runs = kFixed;
    const Region* outer = nullptr;
    TestedValues tested;
  };

  /// One call of a function. Its jumps make the whole of the code that they leave depend on whether they are taken.
  struct Activation {
    const Effects& effects;
    std::map<const clang::VarDecl*, Value> variables;
    /// No launch would show that one of these decides something before it is assigned, so they start as data.
    std::set<const clang::VarDecl*> unfollowed;
    Value result;
    Node body = kFixed;
    Node loop = kFixed;
    Node loop_or_switch = kFixed;
  };

  /// Some bits of a parameter of the kernel.
  struct Scalar {
    Node node = kFixed;
    std::uint32_t parameter = 0;
    std::uint64_t bits = 0;
  };

  /// Whether any of the nodes stands for what is in memory.
  [[nodiscard]] bool has_contents(const llvm::BitVector& nodes) const {
    return nodes[data_] || llvm::any_of(llvm::make_second_range(buffers_), [&](Node each) { return nodes[each]; });
  }

  /// The value of some arithmetic on these operands.
  Value computed(const clang::Expr& arithmetic, Value operands) {
    if (!arithmetic.getType()->hasFloatingRepresentation()) return operands;
    rounded_.push_back(graph_.add());
    graph_.depend(rounded_.back(), operands.node);
    return {rounded_.back()};
  }

  Node bits_of(const clang::ParmVarDecl& parameter, std::uint64_t bits) {
    scalars_.push_back({graph_.add(), parameter.getFunctionScopeIndex(), bits});
    return scalars_.back().node;
  }

  Value argument_of(const clang::ParmVarDecl& parameter) {
    const clang::QualType type = parameter.getType();
    if (type->isPointerType() && is_in_local_memory(type->getPointeeType())) return {.pointee = data_};
    if (type->isPointerType()) return {.pointee = buffers_[parameter.getFunctionScopeIndex()] = graph_.add()};
    if (!type->isArithmeticType() && !type->isVectorType() && !type->isRecordType()) return {data_};
    return {bits_of(parameter, Obliviousness::kAllBits), kFixed, type->isIntegerType() ? &parameter : nullptr};
  }

  Value new_variable(clang::QualType type) { return {graph_.add(), type->isPointerType() ? graph_.add() : kFixed}; }

  void alias(Node one, Node other) {
    graph_.depend(one, other);
    graph_.depend(other, one);
  }

  Value merge(Value one, Value other) {
    alias(one.pointee, other.pointee);
    return {graph_.join(one.node, other.node), one.pointee != kFixed ? one.pointee : other.pointee};
  }

  void put(Value holder, Value value) {
    graph_.depend(holder.node, value.node);
    graph_.depend(holder.node, region_->runs);
    alias(holder.pointee, value.pointee);
  }

  void initialise(const clang::VarDecl& variable, Value first) {
    Value held = place_of(variable).held;
    put(held, first);
    const Effects& effects = activation_->effects;
    if (!effects.assigned.contains(&variable) && !effects.aliased.contains(&variable)) held.copy_of = first.copy_of;
    activation_->variables[&variable] = held;
  }

  /// Runs `walk` for code that runs only as the condition says.
  void under(Node condition, TestedValues tested, const auto& walk) {
    const Region region{graph_.add(), region_, std::move(tested)};
    graph_.depend(region.runs, condition);
    if (region_) graph_.depend(region.runs, region_->runs);
    const llvm::SaveAndRestore<const Region*> inside(region_, &region);
    walk();
  }

  [[nodiscard]] llvm::SaveAndRestore<int> take_step() {
    if (++steps_ > last_step_ || depth_ > kDeepestWalk) throw NotOblivious();
    return {depth_, depth_ + 1};
  }

  Value enter(const clang::FunctionDecl& function, llvm::ArrayRef<Value> arguments) {
    if (arguments.size() != function.getNumParams()) throw NotOblivious();
    Activation activation{.effects = effects_.of(function.getBody()), .result = new_variable(function.getReturnType())};
    const llvm::SaveAndRestore<Activation*> inside(activation_, &activation);
    under(kFixed, {}, [&] {
      activation.body = region_->runs;
      for (const auto& [parameter, argument] : llvm::zip(function.parameters(), arguments))
        initialise(*parameter, argument);
      run(function.getBody());
    });
    for (const clang::VarDecl* variable : activation.unfollowed) graph_.depend(place_of(*variable).held.node, data_);
    return activation.result;
  }

  void run(const clang::Stmt* statement) {
    if (!statement) return;
    if (const auto* expression = dyn_cast<clang::Expr>(statement)) return void(value_of(expression));
    const auto step = take_step();
    if (isa<clang::CompoundStmt, clang::NullStmt, clang::LabelStmt, clang::AttributedStmt, clang::SwitchCase>(
            statement)) {
      for (const clang::Stmt* child : statement->children()) run(child);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* declaration : declarations->decls()) declare(dyn_cast<clang::VarDecl>(declaration));
    } else if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) {
      under(value_of(branch->getCond()).node, {*branch->getCond(), *branch, context_}, [&] {
        run(branch->getThen());
        run(branch->getElse());
      });
    } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) {
      under(value_of(choice->getCond()).node, {}, [&] {
        const llvm::SaveAndRestore<Node> breaking(activation_->loop_or_switch, region_->runs);
        run(choice->getBody());
      });
    } else if (body_of(statement)) {
      run_loop(*statement);
    } else {
      jump(*statement);
    }
  }

  void declare(const clang::VarDecl* variable) {
    if (!variable || !is_private_variable(*variable)) return;
    if (variable->hasInit()) return initialise(*variable, value_of(variable->getInit()));
    if (poison_.starts_unwritten(*variable) && !poison_.reaches(variable)) activation_->unfollowed.insert(variable);
  }

  void run_loop(const clang::Stmt& loop) {
    const auto* counted = dyn_cast<clang::ForStmt>(&loop);
    if (counted) run(counted->getInit());
    under(kFixed, {}, [&] {
      const llvm::SaveAndRestore<Node> breaking(activation_->loop_or_switch, region_->runs);
      const llvm::SaveAndRestore<Node> continuing(activation_->loop, region_->runs);
      graph_.depend(region_->runs, value_of(condition_of(&loop)).node);
      run(body_of(&loop));
      if (counted) run(counted->getInc());
    });
  }

  void jump(const clang::Stmt& statement) {
    if (!isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(statement))
      throw NotOblivious();
    if (const auto* exit = dyn_cast<clang::ReturnStmt>(&statement))
      put(activation_->result, value_of(exit->getRetValue()));
    Node left = activation_->body;
    if (isa<clang::BreakStmt>(statement)) left = activation_->loop_or_switch;
    if (isa<clang::ContinueStmt>(statement)) left = activation_->loop;
    graph_.depend(left, region_->runs);
  }

  Place place_of(const clang::VarDecl& variable) {
    if (is_in_local_memory(variable.getType())) return {.held = {data_}, .is_shared = true};
    const bool is_table = variable.getType().getAddressSpace() == clang::LangAS::opencl_constant;
    if (is_table && !variable.getType()->isPointerType()) return {};
    if (!is_private_variable(variable)) throw NotOblivious();
    const auto [entry, is_new] = activation_->variables.try_emplace(&variable);
    if (is_new) entry->second = new_variable(variable.getType());
    return {entry->second};
  }

  Place place_behind(const clang::Expr& pointer) {
    const auto* decay = dyn_cast<clang::ImplicitCastExpr>(pointer.IgnoreParens());
    if (decay && decay->getCastKind() == clang::CK_ArrayToPointerDecay) return place_of(*decay->getSubExpr());
    const Value value = value_of(&pointer);
    return {{value.pointee}, value.node, !points_to_private(pointer)};
  }

  Place place_of(const clang::Expr& lvalue) {
    const auto step = take_step();
    const clang::Expr* whole = lvalue.IgnoreParens();
    if (const clang::VarDecl* variable = named_variable(dyn_cast<clang::DeclRefExpr>(whole)))
      return place_of(*variable);
    // It would be a stored pointer.
    if (whole->getType()->isPointerType()) throw NotOblivious();
    if (const AccessStep last = last_step_of(whole, context_); last.base) {
      Place place = last.base_is_pointer ? place_behind(*last.base) : place_of(*last.base);
      place.address = graph_.join(place.address, value_of(last.index).node);
      return place;
    }
    if (isa<clang::StringLiteral, clang::PredefinedExpr>(whole)) return {};
    const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(whole);
    if (!literal && whole->isGLValue()) throw NotOblivious();
    const Value temporary = new_variable(whole->getType());
    put(temporary, value_of(literal ? literal->getInitializer() : whole));
    return {temporary};
  }

  /// Tells that the node decides what becomes of the poison of this expression.
  void decide_poison(Node node, const clang::Expr& poisoned) {
    if (poison_.reaches(&poisoned))
      (poison_.reaches_from_within(&poisoned) ? decisive_ : decisive_if_unwritten_).push_back(node);
  }

  /// Of a load or a store. It gives the value that is in the place.
  Value access(const Place& place, const clang::Expr& expression) {
    const Region* region = region_;
    while (region->tested.include(expression)) region = region->outer;
    const Node decider = graph_.join(place.address, region->runs);
    place.is_shared ? decisive_.push_back(decider) : decide_poison(decider, *expression.IgnoreParens());
    return {graph_.join(place.held.node, place.address), place.held.pointee, place.held.copy_of};
  }

  /// It gives the value that is in the place, which depends on the one stored.
  Value store(const Place& place, const clang::Expr& expression, Value value) {
    put(place.held, {graph_.join(value.node, place.address), value.pointee});
    if (place.is_shared) graph_.depend(place.held.node, stores_);
    return access(place, expression);
  }

  Value address_of(const clang::Expr& lvalue) {
    if (lvalue.getType()->isPointerType()) throw NotOblivious();
    const Place place = place_of(lvalue);
    return {place.address, place.held.node};
  }

  /// The expression may be null.
  Value value_of(const clang::Expr* expression) {
    if (!expression) return {};
    const auto step = take_step();
    expression = expression->IgnoreParens();
    if (expression->isGLValue() || last_step_of(expression, context_).base)
      return access(place_of(*expression), *expression);
    if (const auto* cast = dyn_cast<clang::CastExpr>(expression)) return value_of_cast(*cast);
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expression)) return value_of_binary(*binary);
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression)) return value_of_unary(*unary);
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expression)) return value_of_choice(*choice);
    if (const auto* call = dyn_cast<clang::CallExpr>(expression)) return value_of_call(*call);
    if (const auto* block = dyn_cast<clang::StmtExpr>(expression)) return value_of_block(*block->getSubStmt());
    if (isa<clang::UnaryExprOrTypeTraitExpr>(expression)) return {};
    const bool follows_from_parts =
        isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral, clang::CXXBoolLiteralExpr,
            clang::DeclRefExpr, clang::ImplicitValueInitExpr, clang::InitListExpr, clang::CompoundLiteralExpr,
            clang::ConstantExpr, clang::OffsetOfExpr, clang::ConvertVectorExpr, clang::ShuffleVectorExpr>(expression);
    const auto* bits = dyn_cast<clang::AsTypeExpr>(expression);
    if (bits ? bits->getType()->isPointerType() || bits->getSrcExpr()->getType()->isPointerType() : !follows_from_parts)
      throw NotOblivious();
    Value all;
    for (const clang::Stmt* part : expression->children())
      all = merge(all, value_of(llvm::cast_or_null<clang::Expr>(part)));
    return all;
  }

  Value value_of_block(const clang::CompoundStmt& block) {
    Value result;
    for (const clang::Stmt* statement : block.body()) {
      const auto* last = dyn_cast<clang::ValueStmt>(statement);
      if (statement == block.getStmtExprResult() && last && last->getExprStmt()) {
        result = value_of(last->getExprStmt());
      } else {
        run(statement);
      }
    }
    return result;
  }

  Value value_of_cast(const clang::CastExpr& cast) {
    const clang::Expr& operand = *cast.getSubExpr();
    const clang::CastKind kind = cast.getCastKind();
    if (kind == clang::CK_ArrayToPointerDecay) return address_of(operand);
    const bool comes_to_be_private = kind == clang::CK_AddressSpaceConversion && points_to_private(cast);
    if (kind == clang::CK_IntegralToPointer || comes_to_be_private) throw NotOblivious();
    Value value = value_of(&operand);
    if (kind == clang::CK_PointerToIntegral) return {data_};
    const bool keeps_bits =
        kind == clang::CK_LValueToRValue || kind == clang::CK_NoOp ||
        (kind == clang::CK_IntegralCast && size_of(cast.getType(), context_) >= size_of(operand.getType(), context_));
    if (!keeps_bits) value.copy_of = nullptr;
    return value;
  }

  Value value_of_unary(const clang::UnaryOperator& operation) {
    const clang::Expr& operand = *operation.getSubExpr();
    if (operation.getOpcode() == clang::UO_AddrOf) return address_of(operand);
    if (!operation.isIncrementDecrementOp()) return {value_of(&operand).node};
    const Place place = place_of(operand);
    return store(place, operand, computed(operand, {place.held.node}));
  }

  Value value_of_binary(const clang::BinaryOperator& operation) {
    const clang::Expr& left = *operation.getLHS();
    const clang::Expr& right = *operation.getRHS();
    if (operation.isAssignmentOp()) {
      const Place place = place_of(left);
      const Value value = value_of(&right);
      if (!operation.isCompoundAssignmentOp()) return store(place, left, value);
      return store(place, left, merge(computed(right, value), computed(left, {place.held.node})));
    }
    const Value first = value_of(&left);
    if (operation.isLogicalOp() && !operation.getType()->isVectorType()) {
      Value second;
      under(first.node, {left, operation, context_}, [&] { second = value_of(&right); });
      return {graph_.join(first.node, second.node)};
    }
    const Value second = value_of(&right);
    if (operation.isCommaOp()) return second;
    if (absorption_in(operation) != Absorbs::never) {
      decide_poison(first.node, right);
      decide_poison(second.node, left);
    }
    if (left.getType()->isPointerType() && right.getType()->isPointerType()) {
      // Where two buffers lie is left to the driver.
      const bool tests_for_null = is_null(&right, context_);
      return {tests_for_null ? first.node : data_};
    }
    const auto bits = first.copy_of ? bits_used(operation, *first.copy_of) : std::nullopt;
    return bits ? Value{bits_of(*first.copy_of, *bits)} : computed(operation, merge(first, second));
  }

  /// For `step % 2` and `step & 1`, so that a kernel which takes turns has two shapes and not one for each step.
  [[nodiscard]] std::optional<std::uint64_t> bits_used(const clang::BinaryOperator& operation,
                                                       const clang::ParmVarDecl& parameter) const {
    if (operation.getOpcode() != clang::BO_And && operation.getOpcode() != clang::BO_Rem) return std::nullopt;
    const auto constant = operation.getRHS()->getIntegerConstantExpr(context_);
    const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(parameter.getType(), context_) - 1);
    if (!constant || constant->isNegative() || constant->uge(sign)) return std::nullopt;
    if (operation.getOpcode() == clang::BO_And) return constant->getZExtValue();
    return constant->isPowerOf2() ? std::optional((constant->getZExtValue() - 1) | sign) : std::nullopt;
  }

  Value value_of_choice(const clang::ConditionalOperator& choice) {
    const clang::Expr& condition = *choice.getCond();
    const Value decider{value_of(&condition).node};
    Value chosen;
    const auto walk_sides = [&] { chosen = merge(value_of(choice.getTrueExpr()), value_of(choice.getFalseExpr())); };
    if (condition.getType()->isVectorType()) {
      walk_sides();
      select_lanes(choice, condition, decider.node, {choice.getTrueExpr(), choice.getFalseExpr()});
    } else {
      under(decider.node, {condition, choice, context_}, walk_sides);
    }
    return merge(chosen, decider);
  }

  /// For a choice that evaluates both its sides.
  void select_lanes(const clang::Expr& choice, const clang::Expr& condition, Node decider,
                    std::initializer_list<const clang::Expr*> sides) {
    const TestedValues tested =
        choice.HasSideEffects(context_) ? TestedValues() : TestedValues(condition, choice, context_);
    for (const clang::Expr* side : sides) {
      if (!tested.include(*side)) decide_poison(decider, *side);
    }
  }

  Value value_of_call(const clang::CallExpr& call) {
    llvm::SmallVector<Value> arguments;
    for (const clang::Expr* argument : call.arguments()) arguments.push_back(value_of(argument));
    if (const clang::FunctionDecl* helper = called_helper(call)) {
      // Poison passes through no generic pointer, and then a helper is taken to fill what it is given, as by Clang.
      for (const clang::Expr* argument : call.arguments()) {
        if (argument->getType()->isPointerType() && !points_to_private(*argument))
          activation_->unfollowed.erase(lender_of(*argument, context_));
      }
      return enter(*helper, arguments);
    }
    const Builtin* builtin = called_builtin(call);
    // Another twin of the kernel may have other sub-groups.
    if (!builtin || builtin->compares || deals_with_sub_groups(call.getDirectCallee()->getName())) throw NotOblivious();
    Node all = kFixed;
    for (const Value& argument : arguments) all = graph_.join(all, argument.node);

    switch (builtin->kind) {
      case Builtin::Kind::query:
        return {graph_.join(all, is_of_whole_range(*builtin) ? kFixed : groups_)};
      case Builtin::Kind::intrinsic:
        if (!call.isEvaluatable(context_)) throw NotOblivious();
        return {};
      case Builtin::Kind::arithmetic:
        // A driver may also declare `const` what tells of the hardware or of an address.
        if (arguments.empty() || call.getType()->isPointerType() || call.getArg(0)->getType()->isPointerType())
          throw NotOblivious();
        if (builtin->lanes == Builtin::Lanes::selected || builtin->lanes == Builtin::Lanes::selected_bits)
          select_lanes(call, *call.getArg(2), arguments[2].node, {call.getArg(0), call.getArg(1)});
        return computed(call, {all});
      case Builtin::Kind::second_result:
        return transfer(call, *builtin, arguments, computed(call, {all}).node);
      case Builtin::Kind::vector_transfer:
      case Builtin::Kind::atomic:
        return transfer(call, *builtin, arguments, all);
      case Builtin::Kind::wait_for_copies:
        decisive_.push_back(arguments.back().pointee);
        return synchronise(all);
      case Builtin::Kind::async_copy:
      case Builtin::Kind::strided_async_copy:
        graph_.depend(arguments.front().pointee, stores_);
        return synchronise(all);
      case Builtin::Kind::barrier:
        return synchronise(all);
      case Builtin::Kind::group_function:
      case Builtin::Kind::image_transfer:
      case Builtin::Kind::print:
        decisive_.push_back(region_->runs);
        return {data_};
      case Builtin::Kind::fence:
        return {};
      default:
        throw NotOblivious();
    }
  }

  Value synchronise(Node arguments) {
    decisive_.push_back(graph_.join(arguments, region_->runs));
    return {arguments};
  }

  static bool is_of_whole_range(const Builtin& query) {
    return query.asks(Formula::Op::global_id) || query.asks(Formula::Op::global_size) ||
           query.asks(Formula::Op::global_offset);
  }

  /// Of a built-in that loads or stores through its one pointer.
  Value transfer(const clang::CallExpr& call, const Builtin& builtin, llvm::ArrayRef<Value> arguments, Node all) {
    const unsigned index = builtin.kind == Builtin::Kind::atomic ? 0 : call.getNumArgs() - 1;
    const Node offset = builtin.kind == Builtin::Kind::vector_transfer ? arguments[index - 1].node : kFixed;
    const Place place{{arguments[index].pointee},
                      graph_.join(arguments[index].node, offset),
                      !points_to_private(*call.getArg(index))};
    const Value held = builtin.writes ? store(place, call, {all}) : access(place, call);
    return builtin.reads ? held : Value{all};
  }

  clang::ASTContext& context_;
  const PoisonFlow& poison_;
  EffectCache& effects_;
  std::size_t& steps_;
  std::size_t last_step_;
  int depth_ = 0;

  DependenceGraph graph_;
  Node data_ = graph_.add();
  Node stores_ = graph_.add();  ///< What may be written outside private memory depends on it.
  Node groups_ = graph_.add();  ///< How the work-items are divided into groups.
  std::vector<Scalar> scalars_;
  std::map<std::uint32_t, Node> buffers_;  ///< The contents of each, by its parameter.
  std::vector<Node> decisive_;
  std::vector<Node> decisive_if_unwritten_;  ///< These decide only of poison that comes from buffers.
  std::vector<Node> rounded_;                ///< The results of floating-point arithmetic.

  Activation* activation_ = nullptr;
  const Region* region_ = nullptr;
};

}  // namespace

std::optional<Obliviousness> ObliviousnessAnalysis::of(const clang::FunctionDecl& kernel, const PoisonFlow& poison,
                                                       EffectCache& effects) {
  try {
    return DependenceWalk(kernel.getASTContext(), poison, effects, steps_taken_).judge(kernel);
  } catch (const NotOblivious&) {
    return std::nullopt;
  }
}

}  // namespace clsan::compiler
