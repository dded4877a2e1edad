// The facts of a module are its kernels' parameters, and whether each pointer may be read or written. There are no
// formulas, so no launch is proven safe.

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "compiler/spirv/front_end.h"
#include "compiler/spirv/instructions.h"
#include "compiler/spirv/program.h"

namespace clsan::compiler::spirv {
namespace {

/// Hands each use of a pointer back to all those that it may have been made from, through calls too.
class PointerUses {
 public:
  enum Use : std::uint8_t { kIsRead = 1, kIsWritten = 2, kEscapes = 4 };

  explicit PointerUses(const Program& program) : program_(program) {
    for (const Definition& definition : program.definitions) {
      for (const Instruction& instruction : definition.function->body) add(definition, instruction);
    }
    while (!pending_.empty()) {
      const auto [pointer, use] = pending_.back();
      pending_.pop_back();
      Node& node = nodes_[pointer];
      if ((node.uses & use) == use) continue;
      node.uses |= use;
      for (const Value& source : node.sources) pending_.emplace_back(source, use);
    }
  }

  [[nodiscard]] unsigned of(const ParsedUnit& unit, Id pointer) const {
    const auto found = nodes_.find({&unit, pointer});
    return found == nodes_.end() ? 0 : found->second.uses;
  }

 private:
  /// A register stands for what it holds, and a function for what it returns.
  using Value = std::pair<const ParsedUnit*, Id>;

  struct Node {
    std::vector<Value> sources;
    unsigned uses = 0;
  };

  void add(const Definition& in, const Instruction& it) {
    const ParsedUnit& unit = *in.unit;
    if (only_looks_at_pointer(it, unit.symbols)) return;
    const Id variable = it.op == spv::OpLoad || it.op == spv::OpStore ? unit.flow.register_at(it[0]) : 0;
    if (variable != 0) {
      it.op == spv::OpLoad ? link({&unit, it.result}, {&unit, variable}) : link({&unit, variable}, {&unit, it[1]});
      return;
    }
    if (const Definition* callee = it.op == spv::OpFunctionCall ? program_.definition_of(unit, it[0]) : nullptr) {
      link({&unit, it.result}, {callee->unit, callee->function->id()});
      for (std::size_t index = 0; const Id argument : it.from(1))
        link({callee->unit, callee->function->parameters[index++].result}, {&unit, argument});
      return;
    }
    const std::vector<MemoryAccess> accesses = accesses_of(it, unit.symbols);
    for (const MemoryAccess& access : accesses)
      pending_.emplace_back(Value{&unit, access.pointer}, access.reads * kIsRead | access.writes * kIsWritten);
    const bool passes_on =
        it.op == spv::OpPhi || it.op == spv::OpSelect || (derives_pointer(it.op) && unit.symbols.is_pointer(it.result));
    for (const Id operand : id_operands(it)) {
      if (!unit.symbols.is_pointer(operand) || std::ranges::count(accesses, operand, &MemoryAccess::pointer) > 0)
        continue;
      if (passes_on || it.op == spv::OpReturnValue) {
        link({&unit, passes_on ? it.result : in.function->id()}, {&unit, operand});
      } else {
        pending_.emplace_back(Value{&unit, operand}, kEscapes);
      }
    }
  }

  void link(const Value& made, const Value& source) { nodes_[made].sources.push_back(source); }

  const Program& program_;
  std::map<Value, Node> nodes_;
  std::vector<std::pair<Value, unsigned>> pending_;
};

ParameterFacts::Kind kind_of_parameter(const Instruction& parameter, const Symbols& symbols) {
  using enum ParameterFacts::Kind;
  switch (symbols[parameter.type].op) {
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
    case spv::OpTypeVector:
    case spv::OpTypeStruct:
      return value;
    case spv::OpTypeImage:
      return image;
    case spv::OpTypeSampler:
      return sampler;
    case spv::OpTypePipe:
      return pipe;
    case spv::OpTypePointer:
      break;
    default:
      return other;
  }
  if (symbols.is_by_value(parameter.result)) return value;
  const Space space = symbols.space_of(parameter.result);
  if (space == Space::global) return global;
  if (space == Space::constant) return constant;
  if (space == Space::local) return local;
  throw Unreadable("a kernel of its SPIR-V takes a private or generic pointer");
}

ParameterFacts describe(const Instruction& parameter, const ParsedUnit& unit, const PointerUses& uses) {
  using Kind = ParameterFacts::Kind;
  using ImageAccess = ParameterFacts::ImageAccess;
  const Symbols& symbols = unit.symbols;
  const Id type = symbols.is_pointer(parameter.result) ? symbols.pointee_of(parameter.result) : parameter.type;
  ParameterFacts facts{.name = unit.source_name(parameter.result),
                       .kind = kind_of_parameter(parameter, symbols),
                       .type = symbols.type_name(type),
                       .built_in = symbols.built_in_name(type),
                       .size = symbols.layout(type).size};
  if (const Instruction& image = symbols[type]; facts.kind == Kind::image && image.operands.size() > 7) {
    facts.image_access = image[7] == spv::AccessQualifierReadOnly    ? ImageAccess::read_only
                         : image[7] == spv::AccessQualifierWriteOnly ? ImageAccess::write_only
                                                                     : ImageAccess::read_write;
  }
  if (facts.kind == Kind::global || facts.kind == Kind::constant || facts.kind == Kind::local) {
    const unsigned use = uses.of(unit, parameter.result);
    facts.may_read = (use & (PointerUses::kIsRead | PointerUses::kEscapes)) != 0;
    facts.may_write = (use & (PointerUses::kIsWritten | PointerUses::kEscapes)) != 0;
    facts.may_be_const = (use & PointerUses::kIsWritten) == 0;
    // LLVM's pointers have no types, so the one here is only its translator's guess. Without a clue it says char.
    facts.is_recast = true;
    if (facts.built_in == "char") {
      facts.type = "void";
      facts.built_in.clear();
      facts.size = 0;
    }
  }
  return facts;
}

bool holds_state(Id variable, const ParsedUnit& unit) {
  return unit.symbols.space_of(variable) == Space::global && !unit.flow.is_built_in(variable) &&
         !unit.symbols.decoration(variable, spv::DecorationConstant);
}

/// Whether a constant's value has the address of a variable that holds state, however deeply.
bool leads_to_state(Id variable, const ParsedUnit& unit) {
  std::set<Id> seen;
  for (std::vector<Id> next{variable}; !next.empty();) {
    const Instruction* it = unit.symbols.find(next.back());
    next.pop_back();
    if (!it || !seen.insert(it->result).second) continue;
    if (it->op == spv::OpVariable && holds_state(it->result, unit)) return true;
    const bool has_number_first = it->op == spv::OpVariable || it->op == spv::OpSpecConstantOp;
    if (!has_number_first && it->op != spv::OpConstantComposite && it->op != spv::OpSpecConstantComposite) continue;
    const std::span<const Word> parts = it->from(has_number_first);
    next.insert(next.end(), parts.begin(), parts.end());
  }
  return false;
}

/// Notes why the function's results may rightly differ between devices.
void add_variation(const Definition& definition, KernelFacts& kernel) {
  for (const Instruction& it : definition.function->body) {
    const bool overwrites = it.op == spv::OpAtomicStore || it.op == spv::OpAtomicExchange ||
                            it.op == spv::OpAtomicCompareExchange || it.op == spv::OpAtomicCompareExchangeWeak;
    kernel.depends_on_order |= overwrites || (is_atomic(it.op) && !definition.unit->flow.users_of(it.result).empty());
    kernel.rounds_floats |= it.op == spv::OpConvertFToU || it.op == spv::OpConvertFToS;
    const auto function = definition.unit->symbols.opencl_function(it);
    kernel.approximates |= function >= OpenCLLIB::Half_cos && function <= OpenCLLIB::Native_tan;
  }
}

}  // namespace

Facts find_facts(const Request& request) try {
  const Program program(request);
  const PointerUses uses(program);
  Facts facts;
  for (const EntryPoint& entry : program.kernels) {
    KernelFacts& kernel = facts.kernels.emplace_back(KernelFacts{.name = entry.name, .symbol = entry.symbol});
    for (const Instruction& parameter : entry.definition->function->parameters)
      kernel.parameters.push_back(describe(parameter, *entry.definition->unit, uses));
    for (const Definition* reached : program.reach({entry.definition})) {
      kernel.uses_sub_groups |= reached->uses_sub_groups;
      add_variation(*reached, kernel);
      for (const Id variable : reached->variables) kernel.has_state |= leads_to_state(variable, *reached->unit);
    }
  }
  return facts;
} catch (const Unreadable& reason) {
  return {.errors = {reason.what()}};
}

}  // namespace clsan::compiler::spirv
