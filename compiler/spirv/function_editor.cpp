#include "compiler/spirv/function_editor.h"

#include <algorithm>

namespace clsan::compiler::spirv {
namespace {

bool has_generic_pointers(const Module& module) {
  return std::ranges::any_of(module.globals, [](const Instruction& global) {
    return global.op == spv::OpCapability && global[0] == spv::CapabilityGenericPointer;
  });
}

}  // namespace

Code::Code(FunctionEditor& function, Instructions& list)
    : function_(function), builder_(function.builder), list_(list) {}

Id Code::value(spv::Op op, Id type, Words operands, Id result) {
  return list_.emplace_back(op, type, result != 0 ? result : builder_.fresh(), std::move(operands)).result;
}

Id Code::number_from(Id integer) {
  return function_.symbols.type_of(integer) == builder_.number_type() ? integer : number(spv::OpUConvert, {integer});
}

Id Code::address_of(Id pointer) {
  const Space space = function_.symbols.space_of(pointer);
  if (function_.has_generic_addresses && (space == Space::private_memory || space == Space::local)) {
    const Id generic = builder_.pointer_type(spv::StorageClassGeneric, function_.symbols.pointee_of(pointer));
    pointer = value(spv::OpPtrCastToGeneric, generic, {pointer});
  }
  return number(spv::OpConvertPtrToU, {pointer});
}

void Code::call(const std::string& name, const Ids& numbers) {
  const Id nothing = builder_.type(spv::OpTypeVoid);
  const Ids types = Ids{nothing, builder_.state_type()} + Ids(numbers.size(), builder_.number_type());
  value(spv::OpFunctionCall, nothing, Ids{builder_.import(name, types), function_.state} + numbers);
}

Id Code::ask(const std::string& name, const Ids& numbers, Id result) {
  const Ids types = Ids{builder_.number_type(), builder_.state_type()} + Ids(numbers.size(), builder_.number_type());
  return number(spv::OpFunctionCall, Ids{builder_.import(name, types), function_.state} + numbers, result);
}

void Code::call_with_table(const std::string& name, Id table, const Ids& numbers) {
  const Id nothing = builder_.type(spv::OpTypeVoid);
  const Ids types = Ids{nothing} + Ids(2, builder_.state_type()) + Ids(numbers.size(), builder_.number_type());
  value(spv::OpFunctionCall, nothing, Ids{builder_.import(name, types), function_.state, table} + numbers);
}

Id Code::word_of_state(std::size_t index) {
  return value(spv::OpInBoundsPtrAccessChain, builder_.state_type(), {function_.state, builder_.number(index)});
}

void Code::return_bounds(const Ids& bounds) {
  for (std::size_t index = 0; index < bounds.size(); ++index)
    add({.op = spv::OpStore, .operands = {word_of_state(index), bounds[index]}});
}

void Code::take_returned_bounds(const Ids& results) {
  for (std::size_t index = 0; index < results.size(); ++index)
    number(spv::OpLoad, {word_of_state(index)}, results[index]);
}

// Both sides get a block, so the new phi names none of the original's blocks, which finish() renames.
void Code::branch(Id condition, const std::function<Id()>& taken, const std::function<Id()>& not_taken, Id type,
                  Id result) {
  const Ids labels = builder_.fresh(3);
  add({.op = spv::OpBranchConditional, .operands = {condition, labels[0], labels[1]}});
  Words incoming;
  for (std::size_t side = 0; side < 2; ++side) {
    add({.op = spv::OpLabel, .result = labels[side]});
    incoming.push_back(side == 0 ? taken() : not_taken());
    incoming.push_back(std::ranges::find(list_.rbegin(), list_.rend(), spv::OpLabel, &Instruction::op)->result);
    if (!is_terminator(list_.back().op)) add({.op = spv::OpBranch, .operands = {labels[2]}});
  }
  add({.op = spv::OpLabel, .result = labels[2]});
  if (type != 0) value(spv::OpPhi, type, incoming, result);
}

// On a CPU all address spaces are one, and the casts would only hinder the optimiser.
FunctionEditor::FunctionEditor(TwinContext& its_context, Builder& its_builder, const Definition& its_definition)
    : context(its_context),
      builder(its_builder),
      definition(its_definition),
      has_generic_addresses(context.request.is_for_gpu && has_generic_pointers(definition.unit->module)),
      summary{.needs_work_group = definition.needs_work_group} {}

Id FunctionEditor::add_variable(Id type) {
  const Id pointer = builder.pointer_type(spv::StorageClassFunction, type);
  return Code(*this, variables_).value(spv::OpVariable, pointer, {spv::StorageClassFunction});
}

Id FunctionEditor::add_parameter(Id type, Id id) {
  return Code(*this, parameters_).value(spv::OpFunctionParameter, type, {}, id);
}

bool FunctionEditor::contains(const Instruction& instruction) const {
  return std::less_equal{}(body().data(), &instruction) && std::less{}(&instruction, body().data() + body().size());
}

void FunctionEditor::weave(const Instruction& instruction, Instructions& woven) {
  const auto append = [&](const Instructions& list) { woven.insert(woven.end(), list.begin(), list.end()); };
  const Edit& edit = edits_[&instruction];
  append(edit.before);
  append(edit.instead);
  // A hint for a loop would be in the wrong block once that is split.
  const spv::Op op = instruction.op;
  const bool is_hint = op == spv::OpLoopMerge || op == spv::OpSelectionMerge || op == spv::OpLoopControlINTEL;
  if (edit.instead.empty() && !is_hint && op != spv::OpVariable) {
    // An address that is promised to be in bounds would let the driver drop the check.
    spv::Op& kept = woven.emplace_back(instruction).op;
    if (op == spv::OpInBoundsAccessChain) kept = spv::OpAccessChain;
    if (op == spv::OpInBoundsPtrAccessChain) kept = spv::OpPtrAccessChain;
  }
  append(edit.after);
}

Function FunctionEditor::finish() {
  Function twin{definition.function->head, definition.function->parameters, {body()[0]}};
  add_parameters(twin, parameters_, builder);
  Instructions& woven = twin.body;
  std::ranges::copy_if(body(), std::back_inserter(woven),
                       [](const Instruction& it) { return it.op == spv::OpVariable; });
  for (const Instructions* list : {&variables_, &entry_, &prologue_})
    woven.insert(woven.end(), list->begin(), list->end());
  for (const Instruction& instruction : std::span{body()}.subspan(1)) weave(instruction, woven);

  // A phi names the block that it is reached from, which is now the last piece of that block.
  std::unordered_map<Id, Id> last_pieces;
  Id block = 0;
  for (const Instruction& instruction : woven) {
    if (instruction.op != spv::OpLabel) continue;
    if (symbols.find(instruction.result)) block = instruction.result;
    last_pieces[block] = instruction.result;
  }
  for (Instruction& phi : woven) {
    for (std::size_t at = 1; phi.op == spv::OpPhi && at < phi.operands.size(); at += 2) {
      if (const auto last = last_pieces.find(phi[at]); last != last_pieces.end()) phi.operands[at] = last->second;
    }
  }
  return twin;
}

void add_parameters(Function& function, const Instructions& added, Builder& builder) {
  function.parameters.insert(function.parameters.end(), added.begin(), added.end());
  Ids types{function.head.type};
  for (const Instruction& parameter : function.parameters) types.push_back(parameter.type);
  const Word control = function.head[0] & ~Word{spv::FunctionControlPureMask | spv::FunctionControlConstMask};
  function.head.operands = {control, builder.type(spv::OpTypeFunction, types)};
}

}  // namespace clsan::compiler::spirv
