#pragma once

#include "compiler/protocol/twin.h"
#include "compiler/spirv/builder.h"
#include "compiler/spirv/program.h"

namespace clsan::compiler::spirv {

/// What the twin of a function does, as far as the host or a kernel's start has to know.
struct FunctionSummary {
  void add(const FunctionSummary& other);

  bool resolves = false;           ///< It looks pointers up.
  bool has_unchecked = false;      ///< Some access has no check, or a pointer no bounds.
  bool has_unseen_writes = false;  ///< To global or local memory.
  bool exposes_addresses = false;
  bool moves_blocks = false;
  bool needs_work_group = false;
  bool has_sub_group_barriers = false;
  std::uint32_t finest_global = 4;  ///< See SpaceUse.
  std::uint32_t finest_local = 4;
  bool compares_and_swaps = false;
  bool signals = false;  ///< It uses the value of an atomic that can order other accesses.
  bool has_fences = false;
  bool has_atomics_or_volatiles = false;
  bool has_volatiles = false;
};

/// What the rewriters of all functions share. It numbers sites and variables for the host.
class TwinContext {
 public:
  TwinContext(const TwinRequest& its_request, const Program& its_program);

  /// Gives the site the position of an instruction. `pointer` has one to fall back on.
  std::uint32_t add_site(Site site, const Definition& in, const Instruction& instruction, Id pointer = 0);
  /// The object word of a variable or a struct parameter.
  std::uint32_t object_of(const ParsedUnit& unit, Id variable);

  [[nodiscard]] std::size_t bounds_words() const;

  const TwinRequest& request;
  const Program& program;
  std::vector<const EntryPoint*> kernels;  ///< Those that were asked for.
  std::vector<const Definition*> reached;  ///< By those.
  bool needs_joins = false;                ///< See CLSAN_JOIN in device/compilers.cl.
  std::size_t most_known = 0;              ///< The entries of the longest table that a kernel has of its own memory.
  Twin twin;

 private:
  struct UnitPlace {
    bool operator==(const UnitPlace&) const = default;

    const ParsedUnit* unit = nullptr;
    Place place;
  };

  void find_users_calls();
  Position position_at(const UnitPlace& where);

  /// Where the user's code calls each function of a library. The unit is null if it does so in several places.
  std::map<const Definition*, UnitPlace> called_at_;
  std::map<std::pair<const ParsedUnit*, Id>, std::uint32_t> objects_;
  std::map<std::string, std::vector<std::string>> lines_;  ///< Of each file.
};

}  // namespace clsan::compiler::spirv
