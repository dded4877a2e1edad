// A function that is no kernel gets the state and the bounds of its pointers as further parameters:
//
//   float get(global float* p, int i)      becomes      float get(global float* p, int i, ulong* state, ulong base,
//   ...)

#include "compiler/spirv/function_rewriter.h"

#include <algorithm>
#include <utility>

#include "compiler/spirv/runaway_loops.h"
#include "compiler/spirv/shadow.h"

namespace clsan::compiler::spirv {
namespace {

class FunctionRewriter {
 public:
  FunctionRewriter(FunctionEditor& function, Provenance& provenance)
      : function_(function), symbols_(function.symbols), provenance_(provenance) {}

  void rewrite() {
    if (!function_.definition.is_kernel) add_hidden_parameters();
    std::vector<GuardedAccess> accesses;
    for (const Instruction& it : function_.body()) {
      std::ranges::move(guard(it, function_, provenance_), std::back_inserter(accesses));
      const Definition* callee = it.op == spv::OpFunctionCall
                                     ? function_.context.program.definition_of(*function_.definition.unit, it[0])
                                     : nullptr;
      callee ? pass_bounds(it, *callee) : note_pointer_operands(it);
      if (it.op == spv::OpReturnValue && symbols_.is_pointer(it[0]))
        function_.before(it).return_bounds(provenance_.bounds_of(it[0]));
    }
    if (function_.context.twin.is_deep) track_in_shadow_memory(function_, accesses);
    end_runaway_loops(function_);
    provenance_.finish();
    if (function_.context.needs_joins) add_joins(accesses);
  }

 private:
  void add_hidden_parameters() {
    Builder& builder = function_.builder;
    builder.hide(function_.definition.function->id(), function_.definition.is_called_by_other_unit);
    function_.add_parameter(builder.state_type(), function_.state);
    for (const Instruction& parameter : function_.definition.function->parameters) {
      if (!takes_bounds(parameter, symbols_)) continue;
      for (const Id word : provenance_.bounds_of(parameter.result))
        function_.add_parameter(builder.number_type(), word);
    }
  }

  void pass_bounds(const Instruction& call, const Definition& callee) {
    Instruction longer = call;
    longer.operands.push_back(function_.state);
    for (std::size_t index = 1; const Instruction& parameter : callee.function->parameters) {
      const Id argument = call[index++];
      if (takes_bounds(parameter, callee.unit->symbols))
        longer.operands = std::move(longer.operands) + provenance_.bounds_of(argument);
    }
    function_.in_place_of(call).add(std::move(longer));
  }

  /// Finds the uses of pointers that the twin does not follow.
  void note_pointer_operands(const Instruction& it) {
    FunctionSummary& summary = function_.summary;
    summary.has_unchecked |= accesses_image(it.op);
    const bool is_followed = it.op == spv::OpPhi || it.op == spv::OpSelect || it.op == spv::OpReturnValue ||
                             (derives_pointer(it.op) && symbols_.is_pointer(it.result));
    if (is_followed || only_looks_at_pointer(it, symbols_)) return;
    const bool keeps = it.op == spv::OpStore || it.op == spv::OpConvertPtrToU || it.op == spv::OpBitcast ||
                       it.op == spv::OpCompositeInsert || it.op == spv::OpCompositeConstruct;
    if (!keeps && !accesses_of(it, symbols_).empty()) return;
    if (it.op == spv::OpStore && function_.flow.register_at(it[0]) != 0) return;
    for (const Id operand : it.op == spv::OpStore ? it.from(1).first(1) : id_operands(it)) {
      if (!symbols_.is_pointer(operand) || !may_have_cells(operand, function_)) continue;
      summary.exposes_addresses = true;
      // One that has strayed from its memory could not be looked up by its value.
      if (it.op == spv::OpStore && !function_.flow.root_of(operand).offset) {
        Code code = function_.before(it);
        code.call("keep", provenance_.bounds_of(operand) + Ids{code.address_of(operand)});
      }
      if (!keeps) summary.has_unchecked = summary.has_unseen_writes = true;
    }
  }

  /// The branches of checks must meet again before they lead to the original's. See passes/pocl_joins.cpp.
  void add_joins(const std::vector<GuardedAccess>& accesses) {
    std::set<const Instruction*> checked;
    for (const GuardedAccess& access : accesses) checked.insert(access.instruction);
    bool has_branched = false;
    for (const Instruction& it : function_.body()) {
      has_branched |= checked.contains(&it) || it.op == spv::OpFunctionCall;
      const bool synchronises = collective_of(it, symbols_).of_work_group;
      if ((synchronises || is_terminator(it.op)) && std::exchange(has_branched, false))
        function_.before(it).call("join");
      if (synchronises) function_.after(it).call("join");
    }
  }

  FunctionEditor& function_;
  const Symbols& symbols_;
  Provenance& provenance_;
};

}  // namespace

void rewrite_function(FunctionEditor& function, Provenance& provenance) {
  FunctionRewriter(function, provenance).rewrite();
}

Function import_of_twin(Function prototype, const Definition& definition, const TwinContext& context,
                        Builder& builder) {
  Instructions added{{spv::OpFunctionParameter, builder.state_type(), builder.fresh()}};
  for (const Instruction& parameter : definition.function->parameters) {
    if (!takes_bounds(parameter, definition.unit->symbols)) continue;
    for (const Id word : builder.fresh(context.bounds_words()))
      added.push_back({spv::OpFunctionParameter, builder.number_type(), word});
  }
  add_parameters(prototype, added, builder);
  builder.hide(prototype.id(), true);
  return prototype;
}

}  // namespace clsan::compiler::spirv
