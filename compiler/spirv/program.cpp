#include "compiler/spirv/program.h"

#include <algorithm>
#include <utility>

#include "compiler/spirv/control_flow.h"
#include "compiler/spirv/instructions.h"
#include "compiler/spirv/kernel_names.h"
#include "compiler/spirv/normalise.h"

namespace clsan::compiler::spirv {
namespace {

bool asks_about_sub_groups(Id variable, const Symbols& symbols) {
  const Instruction* built_in = symbols.decoration(variable, spv::DecorationBuiltIn);
  const Word which = built_in ? (*built_in)[2] : 0;
  return (which >= spv::BuiltInSubgroupSize && which <= spv::BuiltInSubgroupLocalInvocationId) ||
         (which >= spv::BuiltInSubgroupEqMask && which <= spv::BuiltInSubgroupLtMask);
}

}  // namespace

ParsedUnit::ParsedUnit(Module parsed, DebugInfo its_debug_info)
    : module(std::move(parsed)), debug(std::move(its_debug_info)) {}

std::string ParsedUnit::source_name(Id id) const {
  std::string name = debug.names.contains(id) ? debug.names.at(id) : symbols.name(id);
  // Unoptimised code names the variable that it copies a parameter to, and optimised code may name a cast.
  for (const Instruction* user : flow.users_of(id)) {
    Id alias = user->op == spv::OpBitcast || user->op == spv::OpPtrCastToGeneric ? user->result : 0;
    if (user->op == spv::OpStore && (*user)[1] == id) alias = flow.register_at((*user)[0]);
    if (name.empty() && debug.names.contains(alias)) name = debug.names.at(alias);
  }
  // DPC++ makes a parameter of each variable that a lambda captures.
  constexpr std::string_view kCaptured = "_arg_";
  if (name.starts_with(kCaptured)) name.erase(0, kCaptured.size());
  // Clang calls a kernel's local variable "kernel.tile", and LLVM adds endings such as ".i".
  if (symbols[id].op != spv::OpVariable || symbols.space_of(id) == Space::private_memory)
    return name.substr(0, name.find('.'));
  return name.substr(name.find('.') + 1);
}

Program::Program(const Request& request) {
  std::vector<Module> modules;
  std::vector<DebugInfo> debug;
  std::set<std::string> imports;
  for (const Unit& unit : request.units) {
    if (!unit.is_il) throw Unreadable("it was linked from both OpenCL C and SPIR-V");
    Module& module = modules.emplace_back(parse(unit.source));
    require_known_features(module);
    expand_decoration_groups(module);
    debug.push_back(take_debug_info(module));
    specialise(module, unit.specialisations);
    std::ranges::for_each(module.functions, order_blocks);
    add_imports(module, imports);
  }
  for (std::size_t index = 0; index < modules.size(); ++index) {
    unwrap_kernels(modules[index], imports);
    units.emplace_back(std::move(modules[index]), std::move(debug[index]));
  }
  define_functions();
  find_kernels();
  for (Definition& definition : definitions) scan(definition);
}

void Program::define_functions() {
  std::map<std::string, Definition*> exported;
  for (const ParsedUnit& unit : units) {
    for (const Function& function : unit.module.functions) {
      if (!function.is_defined()) continue;
      Definition& added = definitions.emplace_back(&unit, &function, definitions.size());
      by_id_[{&unit, function.id()}] = &added;
      if (std::string name = unit.symbols.link_name(function.id()); !name.empty())
        exported.try_emplace(std::move(name), &added);
    }
  }
  for (const ParsedUnit& unit : units) {
    for (const Function& function : unit.module.functions) {
      const auto found = function.is_defined() ? exported.end() : exported.find(unit.symbols.link_name(function.id()));
      if (found == exported.end()) continue;
      found->second->is_called_by_other_unit = true;
      by_id_[{&unit, function.id()}] = found->second;
    }
  }
}

void Program::find_kernels() {
  std::vector<std::string> symbols;
  for (const ParsedUnit& unit : units) {
    for (const Instruction& global : unit.module.globals) {
      if (global.op != spv::OpEntryPoint) continue;
      const auto found = by_id_.find({&unit, global[1]});
      if (found == by_id_.end() || found->second->unit != &unit) malformed("an entry point has no body");
      if (std::exchange(found->second->is_kernel, true)) throw Unreadable("two of its kernels are one function");
      kernels.push_back({.symbol = symbols.emplace_back(global.text_at(2)), .definition = found->second});
    }
  }
  std::vector<std::string> names = kernel_names(symbols);
  for (std::size_t index = 0; index < kernels.size(); ++index) kernels[index].name = std::move(names[index]);
}

void Program::scan(Definition& definition) {
  const ParsedUnit& unit = *definition.unit;
  const Symbols& symbols = unit.symbols;
  for (const Instruction& instruction : definition.function->body) {
    const Collective collective = collective_of(instruction, symbols);
    definition.needs_work_group |= collective.of_work_group;
    definition.uses_sub_groups |= collective.of_sub_group;
    if (const Definition* callee =
            instruction.op == spv::OpFunctionCall ? definition_of(unit, instruction[0]) : nullptr) {
      if (callee->is_kernel) malformed("a function calls an entry point");
      if (callee->function->parameters.size() != instruction.from(1).size()) malformed("a call has wrong arguments");
      definition.callees.push_back(callee);
    }
    for (const Id operand : id_operands(instruction)) {
      const Id root = symbols.is_pointer(operand) ? unit.flow.root_of(operand).id : 0;
      if (root == 0 || symbols[root].op != spv::OpVariable || symbols.space_of(root) == Space::private_memory) continue;
      definition.variables.insert(root);
      definition.uses_sub_groups |= asks_about_sub_groups(root, symbols);
    }
  }
}

const Definition* Program::definition_of(const ParsedUnit& unit, Id function) const {
  const auto found = by_id_.find({&unit, function});
  return found == by_id_.end() ? nullptr : found->second;
}

std::vector<const Definition*> Program::reach(std::vector<const Definition*> from) const {
  std::set<std::size_t> indices;
  while (!from.empty()) {
    const Definition* next = from.back();
    from.pop_back();
    if (indices.insert(next->index).second) from.insert(from.end(), next->callees.begin(), next->callees.end());
  }
  for (const std::size_t index : indices) from.push_back(&definitions[index]);
  return from;
}

}  // namespace clsan::compiler::spirv
