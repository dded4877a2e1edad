#include "compiler/spirv/data_flow.h"

#include <ranges>
#include <unordered_set>
#include <utility>

#include "compiler/spirv/instructions.h"

namespace clsan::compiler::spirv {
namespace {

/// An instruction, or a constant that applies one.
struct Operation {
  explicit Operation(const Instruction& it)
      : op(it.op == spv::OpSpecConstantOp ? it[0] : Word{it.op}), operands(it.from(it.op == spv::OpSpecConstantOp)) {}

  Word op;
  std::span<const Word> operands;
};

}  // namespace

DataFlow::DataFlow(const Module& module, const Symbols& symbols) : symbols_(symbols) {
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body) {
      for (const Id operand : id_operands(instruction)) {
        Users& users = users_[operand];
        if (users.empty() || users.back() != &instruction) users.push_back(&instruction);
      }
    }
  }
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body) {
      if (instruction.op == spv::OpVariable) add_if_register(instruction);
    }
  }
}

const DataFlow::Users& DataFlow::users_of(Id value) const {
  static const Users none;
  const auto found = users_.find(value);
  return found == users_.end() ? none : found->second;
}

Id DataFlow::parent_of(Id pointer) const {
  const Operation operation(symbols_[pointer]);
  if (!derives_pointer(operation.op) || operation.operands.empty() || !symbols_.is_pointer(pointer)) return 0;
  return symbols_.is_pointer(operation.operands[0]) ? operation.operands[0] : 0;
}

std::optional<std::int64_t> DataFlow::step_of(Id pointer) const {
  const Operation chain(symbols_[pointer]);
  if (!is_access_chain(chain.op)) return 0;
  bool steps_over_pointee = chain.op == spv::OpPtrAccessChain || chain.op == spv::OpInBoundsPtrAccessChain;
  Id type = symbols_.pointee_of(chain.operands[0]);
  std::uint64_t offset = 0;
  for (const Id operand : chain.operands.subspan(1)) {
    const auto index = symbols_.integer(operand);
    if (!index) return std::nullopt;
    if (!std::exchange(steps_over_pointee, false)) {
      const Instruction& composite = symbols_[type];
      if (composite.op == spv::OpTypeStruct) {
        const std::vector<std::uint64_t>& offsets = symbols_.layout(type).offsets;
        if (static_cast<std::uint64_t>(*index) >= offsets.size()) return std::nullopt;
        offset += offsets[*index];
        type = composite[*index];
        continue;
      }
      type = composite[0];
    }
    if (symbols_.layout(type).size == 0) return std::nullopt;
    offset += symbols_.layout(type).size * *index;
  }
  return offset;
}

// An unrolled loop can make a chain of any length, so this does not recurse.
Root DataFlow::root_of(Id pointer) const {
  std::vector<Id> path;
  std::unordered_set<Id> passed;
  while (!roots_.contains(pointer)) {
    const Id parent = parent_of(pointer);
    if (parent == 0) {
      roots_[pointer] = {pointer};
    } else if (passed.insert(pointer).second) {
      path.push_back(std::exchange(pointer, parent));
    } else {
      malformed("a pointer is made from itself");
    }
  }
  Root root = roots_[pointer];
  for (const Id derived : path | std::views::reverse) {
    const auto step = root.offset ? step_of(derived) : std::nullopt;
    if (!step || __builtin_add_overflow(*root.offset, *step, &*root.offset)) root.offset.reset();
    roots_[derived] = root;
  }
  return root;
}

void DataFlow::add_if_register(const Instruction& variable) {
  const Id held = symbols_.pointee_of(variable.result);
  if (variable.operands.size() > 1) return;
  const auto is_like_held = [&](Id type) {
    return type == held || (symbols_[type].op == spv::OpTypePointer && symbols_[held].op == spv::OpTypePointer);
  };
  Users accesses;
  for (std::vector<Id> aliases{variable.result}; !aliases.empty();) {
    const Id alias = aliases.back();
    aliases.pop_back();
    for (const Instruction* user : users_of(alias)) {
      const Instruction& it = *user;
      if ((it.op == spv::OpLoad && is_like_held(it.type)) ||
          (it.op == spv::OpStore && it[1] != alias && is_like_held(symbols_.type_of(it[1])))) {
        accesses.push_back(user);
      } else if ((it.op == spv::OpBitcast || it.op == spv::OpPtrCastToGeneric) && parent_of(it.result) == alias) {
        aliases.push_back(it.result);
      } else if (it.op != spv::OpLifetimeStart && it.op != spv::OpLifetimeStop) {
        return;
      }
    }
  }
  registers_[variable.result] = std::move(accesses);
}

Id DataFlow::register_at(Id pointer) const {
  const Id root = root_of(pointer).id;
  return registers_.contains(root) ? root : 0;
}

std::uint64_t DataFlow::size_of_object(Id root) const {
  const spv::Op op = symbols_[root].op;
  const bool is_object = op == spv::OpVariable ? !symbols_.is_imported(root) && !is_built_in(root)
                                               : op == spv::OpFunctionParameter && symbols_.is_by_value(root);
  return is_object ? symbols_.layout(symbols_.pointee_of(root)).size : 0;
}

bool DataFlow::is_built_in(Id root) const {
  if (symbols_[root].op != spv::OpVariable) return false;
  return symbols_.space_of(root) == Space::other || symbols_.decoration(root, spv::DecorationBuiltIn) ||
         symbols_.link_name(root).starts_with("__spirv_");
}

}  // namespace clsan::compiler::spirv
