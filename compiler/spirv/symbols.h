#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "compiler/spirv/module.h"

namespace clsan::compiler::spirv {

/// An address space of OpenCL C.
enum class Space : std::uint8_t { private_memory, local, constant, global, generic, other };

/// How a type lies in memory, by the rules of OpenCL C.
struct TypeLayout {
  std::uint64_t size = 0;  ///< 0 if it is unknown.
  std::uint64_t alignment = 1;
  std::vector<std::uint64_t> offsets;  ///< Of a struct's members.
  bool has_null = true;                ///< An image or a sampler has no such value.
};

/// What each id of a module is. It points into the module, which must stay as it is.
class Symbols {
 public:
  explicit Symbols(const Module& module);

  [[nodiscard]] const Instruction* find(Id id) const;
  /// Throws if nothing defines it.
  [[nodiscard]] const Instruction& operator[](Id id) const;
  [[nodiscard]] Id type_of(Id value) const { return (*this)[value].type; }
  [[nodiscard]] bool is_of_kind(Id value, spv::Op kind_of_type) const;
  [[nodiscard]] bool is_pointer(Id value) const { return is_of_kind(value, spv::OpTypePointer); }
  /// These two take a value that is a pointer.
  [[nodiscard]] Space space_of(Id pointer) const;
  [[nodiscard]] Id pointee_of(Id pointer) const { return pointer_type(pointer)[1]; }

  [[nodiscard]] const TypeLayout& layout(Id type) const;
  /// A scalar type is its own lane.
  [[nodiscard]] Id lane_of(Id type) const;
  [[nodiscard]] std::uint32_t lanes_of(Id type) const;
  /// Such as "float4". Integers have no sign in SPIR-V, and count as signed. Empty for other types.
  [[nodiscard]] std::string built_in_name(Id type) const;
  [[nodiscard]] std::string type_name(Id type) const;

  /// The value of an integer constant, with its sign extended.
  [[nodiscard]] std::optional<std::int64_t> integer(Id value) const;

  [[nodiscard]] const Instruction* decoration(Id id, spv::Decoration which) const;
  /// Whether a parameter points to the function's own copy of a struct.
  [[nodiscard]] bool is_by_value(Id parameter) const;
  [[nodiscard]] bool is_imported(Id id) const;
  /// Empty if it has none, as for the next.
  [[nodiscard]] std::string link_name(Id id) const;
  [[nodiscard]] std::string name(Id id) const;

  /// The number of an instruction of the set OpenCL.std.
  [[nodiscard]] std::optional<Word> opencl_function(const Instruction& instruction) const;

 private:
  [[nodiscard]] const Instruction& pointer_type(Id pointer) const;
  [[nodiscard]] TypeLayout lay_out(const Instruction& type) const;
  [[nodiscard]] TypeLayout lay_out_struct(const Instruction& type) const;
  [[nodiscard]] std::optional<std::uint64_t> evaluate(const Instruction& constant) const;

  std::unordered_map<Id, const Instruction*> definitions_;
  std::multimap<Id, const Instruction*> decorations_;
  std::unordered_map<Id, const Instruction*> names_;
  std::unordered_map<Id, TypeLayout> layouts_;
  std::unordered_map<Id, std::uint64_t> integers_;  ///< With zeros above their width.
  Id opencl_set_ = 0;
};

}  // namespace clsan::compiler::spirv
