#pragma once

#include <deque>
#include <set>

#include "compiler/protocol/request.h"
#include "compiler/spirv/data_flow.h"
#include "compiler/spirv/debug_info.h"

namespace clsan::compiler::spirv {

struct ParsedUnit {
  ParsedUnit(Module parsed, DebugInfo its_debug_info);
  ParsedUnit(const ParsedUnit&) = delete;

  /// What the source calls a variable or a parameter. Empty if nothing tells.
  [[nodiscard]] std::string source_name(Id id) const;

  Module module;
  DebugInfo debug;
  Symbols symbols{module};
  DataFlow flow{module, symbols};
};

/// A function with a body.
struct Definition {
  const ParsedUnit* unit;
  const Function* function;
  std::size_t index;                       ///< Among those of the program.
  std::vector<const Definition*> callees;  ///< Perhaps in other units.
  std::set<Id> variables;                  ///< Those of the module that it mentions.
  bool is_kernel = false;
  bool is_called_by_other_unit = false;
  bool needs_work_group = false;  ///< It has a barrier or another collective itself.
  bool uses_sub_groups = false;
};

struct EntryPoint {
  std::string symbol;
  std::string name;  ///< For the user.
  const Definition* definition;
};

/// The modules that are linked into one program.
class Program {
 public:
  /// Throws Unreadable.
  explicit Program(const Request& request);

  /// Null for a function that the driver supplies.
  [[nodiscard]] const Definition* definition_of(const ParsedUnit& unit, Id function) const;
  /// The functions, and all that they call, in the program's order.
  [[nodiscard]] std::vector<const Definition*> reach(std::vector<const Definition*> from) const;

  std::deque<ParsedUnit> units;
  std::deque<Definition> definitions;
  std::vector<EntryPoint> kernels;

 private:
  void define_functions();
  void scan(Definition& definition);
  void find_kernels();

  std::map<std::pair<const ParsedUnit*, Id>, Definition*> by_id_;
};

}  // namespace clsan::compiler::spirv
