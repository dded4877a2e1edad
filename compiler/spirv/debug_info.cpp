// An instruction has a line and a scope. The scope may say where it was inlined, which is another line and scope, and
// so on. `out[i] += x` with an atomic_ref thus has a line of atomic_ref.hpp, inlined at a line of the user's.

#include "compiler/spirv/debug_info.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "compiler/spirv/normalise.h"

namespace clsan::compiler::spirv {
namespace {

constexpr int kDeepestInlining = 256;

bool is_library_header(const std::string& path) {
  constexpr std::string_view kFolders[] = {"/include/sycl/", "/include/CL/",          "/include/oneapi/",
                                           "/include/c++/",  "/include/AdaptiveCpp/", "/include/opencl-c"};
  return std::ranges::any_of(kFolders, [&](std::string_view folder) { return path.find(folder) != std::string::npos; });
}

/// The sets number their instructions alike. They differ in that the newer has a constant where the older has a number.
enum class DebugSet : std::uint8_t { with_numbers, with_constants, with_columns, unknown };

class DebugReader {
 public:
  explicit DebugReader(const Module& module) {
    for (const Instruction& global : module.globals) {
      if (global.op == spv::OpExtInstImport) add_set(global);
      if (global.result != 0) globals_[global.result] = &global;
    }
  }

  [[nodiscard]] bool is_debug(const Instruction& instruction) const {
    switch (instruction.op) {
      case spv::OpExtInst:
        return sets_.contains(instruction[0]);
      case spv::OpExtInstImport:
        return sets_.contains(instruction.result);
      case spv::OpExtension:
        return instruction.text_at(0) == "SPV_KHR_non_semantic_info";
      case spv::OpLine:
      case spv::OpNoLine:
      case spv::OpString:
      case spv::OpSourceContinued:
      case spv::OpModuleProcessed:
        return true;
      default:
        return false;
    }
  }

  void read(Instruction& instruction) {
    if (instruction.op == spv::OpLine) {
      line_ = {file_of(instruction[0]), instruction[1], instruction[2]};
    } else if (instruction.op == spv::OpNoLine || instruction.op == spv::OpLabel) {
      line_ = {};
    } else if (is_known(instruction)) {
      read_extended(instruction);
    } else if (!is_debug(instruction)) {
      const auto [known, is_new] = place_indices_.try_emplace(users_place(), info.places.size());
      if (is_new) info.places.push_back(known->first);
      instruction.place = known->second;
    }
  }

  void begin_function() { inlined_at_ = 0; }

  DebugInfo info;

 private:
  // The operands of an extended instruction begin after its set and its number.
  static Word operand(const Instruction& extended, std::size_t index) { return extended[index + 2]; }
  static Word optional_operand(const Instruction& extended, std::size_t index) {
    return index + 2 < extended.operands.size() ? operand(extended, index) : 0;
  }

  void add_set(const Instruction& import) {
    const std::string name = import.text_at(0);
    if (name == "OpenCL.DebugInfo.100" || name == "SPIRV.debug") {
      sets_[import.result] = DebugSet::with_numbers;
    } else if (name == "NonSemantic.Shader.DebugInfo.100") {
      sets_[import.result] = DebugSet::with_constants;
    } else if (name == "NonSemantic.Shader.DebugInfo.200") {
      sets_[import.result] = DebugSet::with_columns;
    } else if (name == "DebugInfo" || name.starts_with("NonSemantic.")) {
      sets_[import.result] = DebugSet::unknown;
    }
  }

  [[nodiscard]] bool is_known(const Instruction& instruction) const {
    return instruction.op == spv::OpExtInst && is_debug(instruction) && sets_.at(instruction[0]) != DebugSet::unknown;
  }

  [[nodiscard]] const Instruction* global(Id id, spv::Op op) const {
    const auto found = globals_.find(id);
    return found != globals_.end() && found->second->op == op ? found->second : nullptr;
  }

  [[nodiscard]] const Instruction* extended(Id id, Word number) const {
    const Instruction* found = global(id, spv::OpExtInst);
    return found && is_known(*found) && (*found)[1] == number ? found : nullptr;
  }

  [[nodiscard]] Word number(const Instruction& extended, std::size_t index) const {
    if (sets_.at(extended[0]) == DebugSet::with_numbers) return operand(extended, index);
    const Instruction* constant = global(operand(extended, index), spv::OpConstant);
    return constant ? (*constant)[0] : 0;
  }

  [[nodiscard]] std::string text(Id id) const {
    const Instruction* string = global(id, spv::OpString);
    return string ? string->text_at(0) : "";
  }

  /// Of a DebugSource, or of a string in its place.
  std::uint32_t file_of(Id source) {
    if (const auto* described = extended(source, NonSemanticShaderDebugInfo100DebugSource))
      source = operand(*described, 0);
    const auto [known, is_new] = file_indices_.try_emplace(source, info.files.size());
    if (is_new) {
      info.files.push_back(std::filesystem::path(text(source)).lexically_normal());
      libraries_.push_back(is_library_header(info.files.back()));
    }
    return known->second;
  }

  std::uint32_t file_of_scope(Id scope) {
    if (const auto* function = extended(scope, NonSemanticShaderDebugInfo100DebugFunction))
      return file_of(operand(*function, 2));
    const auto* block = extended(scope, NonSemanticShaderDebugInfo100DebugLexicalBlock);
    if (!block) block = extended(scope, NonSemanticShaderDebugInfo100DebugLexicalBlockDiscriminator);
    return block ? file_of(operand(*block, 0)) : 0;
  }

  void name(Id value, const Instruction* variable) {
    if (variable) info.names.try_emplace(value, text(operand(*variable, 0)));
  }

  void read_extended(const Instruction& instruction) {
    switch (instruction[1]) {
      case NonSemanticShaderDebugInfo100DebugLine:
        line_ = {file_of(operand(instruction, 0)), number(instruction, 1), number(instruction, 3)};
        break;
      case NonSemanticShaderDebugInfo100DebugNoLine:
        line_ = {};
        break;
      case NonSemanticShaderDebugInfo100DebugScope:
        inlined_at_ = optional_operand(instruction, 1);
        break;
      case NonSemanticShaderDebugInfo100DebugNoScope:
        inlined_at_ = 0;
        break;
      case NonSemanticShaderDebugInfo100DebugGlobalVariable:
        name(operand(instruction, 7), &instruction);
        break;
      case NonSemanticShaderDebugInfo100DebugDeclare:
      case NonSemanticShaderDebugInfo100DebugValue:
        // An inlined function's parameter is no name for what was passed to it.
        if (inlined_at_ != 0 && instruction[1] == NonSemanticShaderDebugInfo100DebugValue) break;
        name(operand(instruction, 1),
             extended(operand(instruction, 0), NonSemanticShaderDebugInfo100DebugLocalVariable));
        break;
      default:
        break;
    }
  }

  Place users_place() {
    Place place = line_;
    Id next = inlined_at_;
    for (int depth = 0; depth < kDeepestInlining; ++depth) {
      if (place.line != 0 && !libraries_[place.file]) return place;
      const Instruction* call = extended(next, NonSemanticShaderDebugInfo100DebugInlinedAt);
      if (!call) break;
      const std::size_t scope = sets_.at((*call)[0]) == DebugSet::with_columns ? 2 : 1;
      place = {file_of_scope(operand(*call, scope)), number(*call, 0), scope == 2 ? number(*call, 1) : 0};
      next = optional_operand(*call, scope + 1);
    }
    place = line_;
    place.is_in_library = libraries_[place.file];
    return place;
  }

  std::map<Id, DebugSet> sets_;
  std::unordered_map<Id, const Instruction*> globals_;
  std::map<Id, std::uint32_t> file_indices_;
  std::map<Place, std::uint32_t> place_indices_;
  std::vector<bool> libraries_{false};  ///< For each file.
  Place line_;
  Id inlined_at_ = 0;
};

}  // namespace

DebugInfo take_debug_info(Module& module) {
  DebugReader reader(module);
  for (Instruction& global : module.globals) reader.read(global);
  for (Function& function : module.functions) {
    reader.begin_function();
    for (Instruction& instruction : function.body) reader.read(instruction);
  }

  std::set<Id> gone;
  const auto is_debug = [&](const Instruction& instruction) {
    if (!reader.is_debug(instruction)) return false;
    gone.insert(instruction.result);
    return true;
  };
  for (Function& function : module.functions) std::erase_if(function.body, is_debug);
  std::erase_if(module.globals, is_debug);
  forget(module.globals, gone);
  for (Instruction& global : module.globals) {
    if (global.op == spv::OpSource) global.operands = {global[0], global[1]};
  }
  return std::move(reader.info);
}

}  // namespace clsan::compiler::spirv
