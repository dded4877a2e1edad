#include "compiler/spirv/symbols.h"

#include <algorithm>
#include <bit>

namespace clsan::compiler::spirv {
namespace {

constexpr std::uint64_t kLargestType = std::uint64_t{1} << 48;

std::uint64_t round_up(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

std::optional<std::uint64_t> operate(Word op, std::uint64_t left, std::uint64_t right) {
  switch (op) {
    case spv::OpIAdd:
      return left + right;
    case spv::OpISub:
      return left - right;
    case spv::OpIMul:
      return left * right;
    case spv::OpUDiv:
      return right == 0 ? std::nullopt : std::optional{left / right};
    case spv::OpShiftLeftLogical:
      return left << right % 64;
    case spv::OpShiftRightLogical:
      return left >> right % 64;
    default:
      return std::nullopt;
  }
}

}  // namespace

// Types and constants refer only to earlier ones, so one pass in order needs no recursion.
Symbols::Symbols(const Module& module) {
  const auto define = [&](const Instruction& instruction) {
    if (instruction.result != 0) definitions_[instruction.result] = &instruction;
  };
  for (const Instruction& global : module.globals) {
    if (global.op == spv::OpDecorate) decorations_.emplace(global[0], &global);
    if (global.op == spv::OpName) names_[global[0]] = &global;
    if (global.op == spv::OpExtInstImport && global.text_at(0) == "OpenCL.std") opencl_set_ = global.result;
    if (global.op == spv::OpTypeForwardPointer) {
      layouts_[global[0]] = {8, 8};
    } else if (declares_type(global.op)) {
      layouts_[global.result] = lay_out(global);
    } else if (const Instruction* type = find(global.type); type && type->op == spv::OpTypeInt) {
      const Word width = (*type)[0];
      if (const auto value = evaluate(global)) integers_[global.result] = *value << (64 - width) >> (64 - width);
    }
    define(global);
  }
  for (const Function& function : module.functions) {
    define(function.head);
    std::ranges::for_each(function.parameters, define);
    std::ranges::for_each(function.body, define);
  }
}

const Instruction* Symbols::find(Id id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nullptr : found->second;
}

const Instruction& Symbols::operator[](Id id) const {
  const Instruction* found = find(id);
  if (!found) throw Unreadable("its SPIR-V uses an id that no known instruction defines");
  return *found;
}

bool Symbols::is_of_kind(Id value, spv::Op kind_of_type) const {
  const Instruction* definition = find(value);
  const Instruction* type = definition && definition->op != spv::OpFunction ? find(definition->type) : nullptr;
  return type && type->op == kind_of_type;
}

const Instruction& Symbols::pointer_type(Id pointer) const {
  if (!is_pointer(pointer)) malformed("a pointer is of another type");
  return (*this)[type_of(pointer)];
}

Space Symbols::space_of(Id pointer) const {
  switch (pointer_type(pointer)[0]) {
    case spv::StorageClassFunction:
      return Space::private_memory;
    case spv::StorageClassWorkgroup:
      return Space::local;
    case spv::StorageClassUniformConstant:
      return Space::constant;
    case spv::StorageClassCrossWorkgroup:
    case spv::StorageClassDeviceOnlyINTEL:
    case spv::StorageClassHostOnlyINTEL:
      return Space::global;
    case spv::StorageClassGeneric:
      return Space::generic;
    default:
      return Space::other;
  }
}

const TypeLayout& Symbols::layout(Id type) const {
  static const TypeLayout unknown{.has_null = false};
  const auto found = layouts_.find(type);
  return found == layouts_.end() ? unknown : found->second;
}

TypeLayout Symbols::lay_out(const Instruction& type) const {
  switch (type.op) {
    case spv::OpTypeBool:
      return {1, 1};
    case spv::OpTypeInt:
    case spv::OpTypeFloat: {
      if (type[0] == 0 || type[0] > 64) throw Unreadable("its SPIR-V has numbers of more than 64 bits, or of none");
      const std::uint64_t size = std::bit_ceil((type[0] + 7) / 8);
      return {size, size};
    }
    case spv::OpTypeVector: {
      if (type[1] == 0 || type[1] > 16) throw Unreadable("its SPIR-V has vectors of more than 16 lanes, or of none");
      const spv::Op lane = (*this)[type[0]].op;
      if (lane != spv::OpTypeBool && lane != spv::OpTypeInt && lane != spv::OpTypeFloat && lane != spv::OpTypePointer)
        malformed("a vector's lanes are not scalars");
      const std::uint64_t size = layout(type[0]).size * std::bit_ceil(type[1]);
      return {size, size};
    }
    case spv::OpTypeArray: {
      const TypeLayout& element = layout(type[0]);
      const auto length = integers_.find(type[1]);
      const bool is_known =
          length != integers_.end() && element.size != 0 && length->second <= kLargestType / element.size;
      return {is_known ? element.size * length->second : 0, element.alignment, {}, element.has_null};
    }
    case spv::OpTypeStruct:
      return lay_out_struct(type);
    case spv::OpTypePointer:
    case spv::OpTypeEvent:
      return {8, 8};
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage:
    case spv::OpTypePipe:
      return {8, 8, {}, false};
    default:
      return {.has_null = false};
  }
}

TypeLayout Symbols::lay_out_struct(const Instruction& type) const {
  const bool is_packed = decoration(type.result, spv::DecorationCPacked) != nullptr;
  TypeLayout whole;
  for (const Id each : type.operands) {
    const TypeLayout& member = layout(each);
    if (member.size == 0 || whole.size > kLargestType) return {.has_null = false};
    const std::uint64_t alignment = is_packed ? 1 : member.alignment;
    whole.size = whole.offsets.emplace_back(round_up(whole.size, alignment)) + member.size;
    whole.alignment = std::max(whole.alignment, alignment);
    whole.has_null &= member.has_null;
  }
  whole.size = round_up(whole.size, whole.alignment);
  return whole;
}

Id Symbols::lane_of(Id type) const { return (*this)[type].op == spv::OpTypeVector ? (*this)[type][0] : type; }

std::uint32_t Symbols::lanes_of(Id type) const { return (*this)[type].op == spv::OpTypeVector ? (*this)[type][1] : 1; }

std::string Symbols::built_in_name(Id type) const {
  constexpr const char* kIntegers[] = {"char", "short", "int", "long"};
  constexpr const char* kFloats[] = {"", "half", "float", "double"};
  const Instruction& lane = (*this)[lane_of(type)];
  if (lane.op != spv::OpTypeInt && lane.op != spv::OpTypeFloat) return "";
  const std::string name =
      (lane.op == spv::OpTypeInt ? kIntegers : kFloats)[std::countr_zero(layout(lane.result).size) % 4];
  return name.empty() || lanes_of(type) == 1 ? name : name + std::to_string(lanes_of(type));
}

std::string Symbols::type_name(Id type) const {
  if (std::string built_in = built_in_name(type); !built_in.empty()) return built_in;
  switch ((*this)[type].op) {
    case spv::OpTypeStruct:
    case spv::OpTypeOpaque: {
      // LLVM calls them "struct.View" or "class.View.3".
      const std::string given = name(type);
      const std::size_t start = given.find('.') + 1;
      const std::string tag = given.substr(start, given.find('.', start) - start);
      return tag.empty() ? "struct" : tag;
    }
    case spv::OpTypePointer:
      return "pointer";
    case spv::OpTypeArray:
      return "array";
    case spv::OpTypeImage:
      return "image";
    case spv::OpTypeSampler:
      return "sampler_t";
    case spv::OpTypeEvent:
      return "event_t";
    case spv::OpTypeBool:
      return "bool";
    default:
      return "void";
  }
}

std::optional<std::uint64_t> Symbols::evaluate(const Instruction& constant) const {
  if (constant.op == spv::OpConstantNull) return 0;
  if (constant.op == spv::OpConstant)
    return constant[0] | (constant.operands.size() > 1 ? std::uint64_t{constant[1]} << 32 : 0);
  if (constant.op != spv::OpSpecConstantOp || !integers_.contains(constant[1])) return std::nullopt;
  if (constant[0] == spv::OpUConvert) return integers_.at(constant[1]);
  if (constant[0] == spv::OpSConvert) return integer(constant[1]);
  if (constant.operands.size() != 3 || !integers_.contains(constant[2])) return std::nullopt;
  return operate(constant[0], integers_.at(constant[1]), integers_.at(constant[2]));
}

std::optional<std::int64_t> Symbols::integer(Id value) const {
  const auto found = integers_.find(value);
  if (found == integers_.end()) return std::nullopt;
  const Word spare = 64 - (*this)[type_of(value)][0];
  return static_cast<std::int64_t>(found->second << spare) >> spare;
}

const Instruction* Symbols::decoration(Id id, spv::Decoration which) const {
  for (auto [each, end] = decorations_.equal_range(id); each != end; ++each) {
    if ((*each->second)[1] == which) return each->second;
  }
  return nullptr;
}

bool Symbols::is_by_value(Id parameter) const {
  const auto [first, end] = decorations_.equal_range(parameter);
  return std::any_of(first, end, [](const auto& each) {
    const Instruction& decorate = *each.second;
    return decorate[1] == spv::DecorationFuncParamAttr && decorate[2] == spv::FunctionParameterAttributeByVal;
  });
}

bool Symbols::is_imported(Id id) const {
  const Instruction* linkage = decoration(id, spv::DecorationLinkageAttributes);
  return linkage && linkage->operands.back() == spv::LinkageTypeImport;
}

std::string Symbols::link_name(Id id) const {
  const Instruction* linkage = decoration(id, spv::DecorationLinkageAttributes);
  return linkage ? linkage->text_at(2) : "";
}

std::string Symbols::name(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second->text_at(1);
}

std::optional<Word> Symbols::opencl_function(const Instruction& instruction) const {
  if (instruction.op != spv::OpExtInst || instruction[0] != opencl_set_) return std::nullopt;
  return instruction[1];
}

}  // namespace clsan::compiler::spirv
