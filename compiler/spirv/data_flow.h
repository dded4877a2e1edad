#pragma once

#include <unordered_map>

#include "compiler/spirv/symbols.h"

namespace clsan::compiler::spirv {

/// The pointer that another was made from by access chains and casts alone.
struct Root {
  Id id = 0;
  std::optional<std::int64_t> offset = 0;  ///< From there in bytes, if that is a constant.
};

/// How the values of one module hang together.
class DataFlow {
 public:
  using Users = std::vector<const Instruction*>;

  DataFlow(const Module& module, const Symbols& symbols);

  /// The instructions in functions that may have the value as an operand.
  [[nodiscard]] const Users& users_of(Id value) const;
  [[nodiscard]] Root root_of(Id pointer) const;
  /// The pointer that this one is one step away from, or 0.
  [[nodiscard]] Id parent_of(Id pointer) const;

  /// A register is a private variable that is only ever loaded and stored as a whole, which is where unoptimised code
  /// keeps its values. This gives the one that the pointer leads to, or 0.
  [[nodiscard]] Id register_at(Id pointer) const;
  /// Its loads and stores.
  [[nodiscard]] const Users& accesses_to(Id a_register) const { return registers_.at(a_register); }

  /// The size of a variable or of a struct parameter. It is 0 for any other root, and if it is unknown.
  [[nodiscard]] std::uint64_t size_of_object(Id root) const;
  /// Whether a variable stands for a query such as the global id. Drivers want those loaded and nothing else.
  [[nodiscard]] bool is_built_in(Id root) const;

 private:
  [[nodiscard]] std::optional<std::int64_t> step_of(Id pointer) const;
  void add_if_register(const Instruction& variable);

  const Symbols& symbols_;
  std::unordered_map<Id, Users> users_;
  std::unordered_map<Id, Users> registers_;
  mutable std::unordered_map<Id, Root> roots_;
};

}  // namespace clsan::compiler::spirv
