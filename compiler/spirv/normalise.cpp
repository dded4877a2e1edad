#include "compiler/spirv/normalise.h"

#include <algorithm>
#include <cstring>

namespace clsan::compiler::spirv {
namespace {

constexpr std::pair<std::string_view, const char*> kUnknownExtensions[] = {
    {"SPV_INTEL_function_pointers", "function pointers"},
    {"SPV_INTEL_vector_compute", "explicit SIMD"},
    {"SPV_KHR_untyped_pointers", "untyped pointers"},
};

/// The function that this one does nothing but pass its parameters to, or 0.
Id wrapped_by(const Function& wrapper) {
  const Instructions& body = wrapper.body;
  if (body.size() != 3 || body[1].op != spv::OpFunctionCall || body[2].op != spv::OpReturn) return 0;
  return std::ranges::equal(body[1].from(1), wrapper.parameters, {}, {}, &Instruction::result) ? body[1][0] : 0;
}

void set_value(Instruction& constant, const std::string& bytes) {
  if (constant.op == spv::OpSpecConstant) {
    Words& words = constant.operands;
    if (bytes.empty() || bytes.size() > words.size() * sizeof(Word))
      throw Unreadable("a specialisation constant was given a value of another size");
    std::ranges::fill(words, 0);
    std::memcpy(words.data(), bytes.data(), bytes.size());
  } else {
    const bool is_true = bytes.find_first_not_of('\0') != std::string::npos;
    constant.op = is_true ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse;
  }
}

}  // namespace

void require_known_features(const Module& module) {
  const auto model = std::ranges::find(module.globals, spv::OpMemoryModel, &Instruction::op);
  if (model == module.globals.end()) malformed("it has no memory model");
  if ((*model)[0] != spv::AddressingModelPhysical64 || (*model)[1] != spv::MemoryModelOpenCL)
    throw Unreadable("its SPIR-V is not for OpenCL with 64-bit addresses");
  for (const Instruction& global : module.globals) {
    if (global.op == spv::OpCapability && global[0] == spv::CapabilityDeviceEnqueue)
      throw Unreadable("its SPIR-V enqueues kernels from the device");
    if (global.op != spv::OpExtension) continue;
    for (const auto& [name, feature] : kUnknownExtensions) {
      if (global.text_at(0) == name) throw Unreadable(std::string("its SPIR-V uses ") + feature);
    }
  }
}

void expand_decoration_groups(Module& module) {
  std::map<Id, Instructions> groups;
  for (const Instruction& global : module.globals) {
    if (global.op == spv::OpDecorationGroup) groups[global.result];
    if (global.op == spv::OpGroupMemberDecorate) throw Unreadable("its SPIR-V decorates members by groups");
  }
  if (groups.empty()) return;
  // A group is a short way to write much, so a small module could otherwise fill the memory.
  const std::size_t most = 64 * module.globals.size() + 0x10000;
  Instructions expanded;
  for (Instruction& global : module.globals) {
    if (is_annotation(global) && groups.contains(global[0])) {
      groups[global[0]].push_back(global);
    } else if (global.op == spv::OpGroupDecorate) {
      for (const Id target : global.from(1)) {
        for (const Instruction& decoration : groups[global[0]]) expanded.emplace_back(decoration).operands[0] = target;
        if (expanded.size() > most) throw Unreadable("its SPIR-V has too many decorations in groups");
      }
    } else if (global.op != spv::OpDecorationGroup) {
      expanded.push_back(std::move(global));
    }
  }
  module.globals = std::move(expanded);
}

void specialise(Module& module, const std::map<std::uint32_t, std::string>& values) {
  std::map<Id, std::string> chosen;
  std::erase_if(module.globals, [&](const Instruction& global) {
    if (!is_decoration(global, spv::DecorationSpecId)) return false;
    if (const auto value = values.find(global[2]); value != values.end()) chosen[global[0]] = value->second;
    return true;
  });
  for (Instruction& global : module.globals) {
    if (global.op < spv::OpSpecConstantTrue || global.op > spv::OpSpecConstant) continue;
    if (const auto value = chosen.find(global.result); value != chosen.end()) set_value(global, value->second);
    global.op = static_cast<spv::Op>(global.op - spv::OpSpecConstantTrue + spv::OpConstantTrue);
  }
}

void unwrap_kernels(Module& module, const std::set<std::string>& imports) {
  std::map<Id, const Function*> functions;
  std::map<Id, std::size_t> calls;
  for (const Function& function : module.functions) {
    functions[function.id()] = &function;
    for (const Instruction& instruction : function.body) {
      if (instruction.op == spv::OpFunctionCall) ++calls[instruction[0]];
    }
  }
  std::map<Id, std::string> names;
  for (const Instruction& global : module.globals) {
    if (global.op == spv::OpName) names.try_emplace(global[0], global.text_at(1));
    if (is_decoration(global, spv::DecorationLinkageAttributes)) names[global[0]] = global.text_at(2);
  }

  std::map<Id, Id> replaced;  // Of wrappers and their parameters.
  std::set<Id> gone;
  std::set<Id> kernels;
  for (Instruction& entry : module.globals) {
    if (entry.op != spv::OpEntryPoint || !functions.contains(entry[1])) continue;
    const Function& wrapper = *functions[entry[1]];
    const Id inner = wrapped_by(wrapper);
    const std::string name = entry.text_at(2);
    if (!functions.contains(inner) || calls[inner] != 1 || names[inner] != name || imports.contains(name)) continue;
    const Function& kernel = *functions[inner];
    if (!kernel.is_defined() || kernel.parameters.size() != wrapper.parameters.size()) continue;
    replaced[wrapper.id()] = entry.operands[1] = inner;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
      replaced[wrapper.parameters[index].result] = kernel.parameters[index].result;
    add_ids(wrapper, gone);
    kernels.insert(inner);
  }
  std::erase_if(module.globals, [&](const Instruction& global) {
    return is_decoration(global, spv::DecorationLinkageAttributes) && kernels.contains(global[0]);
  });
  for (Instruction& global : module.globals) {
    const bool moves = global.op == spv::OpExecutionMode || global.op == spv::OpExecutionModeId ||
                       (global.op == spv::OpName && !functions.contains(global[0]));
    if (moves && replaced.contains(global[0])) global.operands[0] = replaced[global[0]];
  }
  forget(module.globals, gone);
  std::erase_if(module.functions, [&](const Function& function) { return gone.contains(function.id()); });
}

void add_imports(const Module& module, std::set<std::string>& imports) {
  for (const Instruction& global : module.globals) {
    if (is_decoration(global, spv::DecorationLinkageAttributes) && global.operands.back() == spv::LinkageTypeImport)
      imports.insert(global.text_at(2));
  }
}

void forget(Instructions& globals, const std::set<Id>& gone) {
  std::erase_if(globals, [&](const Instruction& global) {
    if (global.op == spv::OpEntryPoint) return gone.contains(global[1]);
    const bool is_about_id =
        is_annotation(global) || global.op == spv::OpExecutionMode || global.op == spv::OpExecutionModeId;
    return is_about_id && gone.contains(global[0]);
  });
}

void add_ids(const Function& function, std::set<Id>& ids) {
  ids.insert(function.id());
  for (const Instruction& parameter : function.parameters) ids.insert(parameter.result);
  for (const Instruction& instruction : function.body) ids.insert(instruction.result);
}

bool is_annotation(const Instruction& instruction) {
  const spv::Op op = instruction.op;
  return op == spv::OpName || op == spv::OpDecorate || op == spv::OpDecorateId || op == spv::OpDecorateString;
}

bool is_decoration(const Instruction& instruction, spv::Decoration decoration) {
  return instruction.op == spv::OpDecorate && instruction[1] == decoration;
}

}  // namespace clsan::compiler::spirv
