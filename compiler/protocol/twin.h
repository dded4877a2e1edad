#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

/// A twin is a program rewritten so that each access is checked. docs/internals/twins.md has an example, and
/// device/abi/ describes the hidden arguments of its kernels and the faults that they record.
namespace clsan::compiler {

using GroupSize = std::array<std::uint32_t, 3>;

/// The passes that make a twin deep. They share shadow memory, so a twin that asks for any gets the code of all three,
/// and each launch says what to look for. But only a twin that asks for the last has votes, which are slow to build.
inline constexpr const char* kRacesPass = "races";
inline constexpr const char* kUninitPass = "uninit";
inline constexpr const char* kBarriersPass = "barriers";
/// It makes a twin much faster on a GPU, but that twin records only one bad access of each work-item.
inline constexpr const char* kLeanPass = "lean";
inline constexpr const char* kNanPass = "nan";
inline constexpr const char* kPoclBarrierBlocksPass = "pocl_barrier_blocks";

struct TwinRequest {
  [[nodiscard]] bool asks_for(std::string_view pass) const { return passes.contains(std::string(pass)); }
  [[nodiscard]] bool is_deep() const {
    return asks_for(kRacesPass) || asks_for(kUninitPass) || asks_for(kBarriersPass);
  }
  [[nodiscard]] bool is_lean() const { return asks_for(kLeanPass); }
  [[nodiscard]] bool is_compact() const { return is_deep() && is_for_gpu && precedes_faster_twin; }

  Request program;
  /// No launch will have a larger local size, so checks that this proves are left out. Zeros promise nothing.
  GroupSize largest_group{};
  std::set<std::string> kernels;  ///< If there are any, the twin has only these and what they reach.
  bool is_for_gpu = false;
  bool precedes_faster_twin = false;  ///< Busy kernels will leave it, so its build time counts for more than its speed.
  /// By their names in compiler/tool/passes/table.cpp. Every twin checks bounds.
  std::set<std::string> passes;
  bool has_64_bit_atomics = true;
  std::uint64_t local_memory = UINT64_MAX;  ///< The device's, in bytes. A deep twin leaves out cells that cannot fit.
  bool must_inline_id_queries = false;  ///< Checks ask for ids, so no function of a SPIR-V twin may forbid inlining.
  /// By kernel, the size to require as cl_intel_required_subgroup_size allows, unless the source requires one.
  std::map<std::string, std::uint32_t> sub_group_sizes;

  void serialize(auto& archive) {
    archive(program, largest_group, kernels, is_for_gpu, precedes_faster_twin, passes, has_64_bit_atomics, local_memory,
            must_inline_id_queries, sub_group_sizes);
  }
};

/// One access in the source or, in a deep twin, a barrier or a branch before one.
struct Site {
  Position position;
  bool reads = false;
  bool writes = false;
  bool is_image = false;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::string element_type;  ///< What the pointer counts in.
  std::uint64_t element_size = 0;
  bool is_atomic = false;
  bool is_volatile = false;
  bool is_async_copy = false;
  std::string operation;                   ///< Of a site that may make a NaN: its form, with "{}" for each operand.
  std::vector<std::string> operand_types;  ///< Of one lane of each, such as "float".
  std::vector<std::uint32_t> invariants;   ///< Those of the twin's that its address depends on.

  void serialize(auto& archive) {
    archive(position, reads, writes, is_image, size, alignment, element_type, element_size, is_atomic, is_volatile,
            is_async_copy, operation, operand_types, invariants);
  }
};

/// A variable of the source, or an array in a struct, that accesses are checked against.
struct Declared {
  enum class Kind : std::uint8_t { variable, array, member_array };
  enum class Space : std::uint8_t { private_memory, local_memory, constant_memory, global_memory };

  /// Such as "local array".
  [[nodiscard]] std::string description() const;

  std::string name;
  Kind kind = Kind::variable;
  Space space = Space::private_memory;  ///< It means nothing for a member.
  std::uint64_t size = 0;

  void serialize(auto& archive) { archive(name, kind, space, size); }
};

/// What a kernel does with global or with local memory, as far as deep mode cares.
struct SpaceUse {
  std::uint32_t finest_access = 4;       ///< Up to 4: every access is aligned to it and covers a multiple of it.
  bool is_synchronised_by_hand = false;  ///< With locks, flags or counters, which order accesses unseen.
  bool compares_and_swaps = false;
  bool has_locks = false;  ///< The evidence is more than a fence and a volatile read, which lockstep code has too.

  void serialize(auto& archive) { archive(finest_access, is_synchronised_by_hand, compares_and_swaps, has_locks); }
};

/// Of a data-oblivious kernel. Its accesses, its barriers and its poison follow from the launch's sizes, from which
/// bytes have been written, and from what this lists. They never depend on the values in any other memory.
struct Obliviousness {
  static constexpr std::uint64_t kAllBits = UINT64_MAX;

  /// The arguments that matter, by their index, each with the bits that do. `kAllBits` is for a value of any size.
  std::map<std::uint32_t, std::uint64_t> scalars;
  /// The arguments whose contents matter, such as a mask or the indices of a sparse matrix. The kernel only reads them.
  std::set<std::uint32_t> buffers;
  bool depends_on_groups = false;
  /// The data chooses between values from buffers, so this holds only if no buffer that it reads has unwritten bytes.
  bool needs_written_buffers = false;

  void serialize(auto& archive) { archive(scalars, buffers, depends_on_groups, needs_written_buffers); }
};

/// What the host has to know to lay out the cells of a twin that is lean and deep.
struct LeanCells {
  std::vector<std::uint32_t> grains;  ///< Of each parameter.
  std::uint32_t of_variables = 0;     ///< How many the local variables have.
  bool are_paired = false;            ///< A group cell follows each cell of global memory, as the kernel has barriers.

  void serialize(auto& archive) { archive(grains, of_variables, are_paired); }
};

struct TwinKernelInfo {
  /// Lockstep excuses no race with an atomic or an async copy, and to find those a cell must tell the lanes apart.
  [[nodiscard]] bool may_trust_warps() const { return !has_local_atomics && !has_async_copies; }

  std::string name;
  bool relies_on_group = false;
  bool knows_all_origins = true;  ///< Otherwise it has pointers that may go unchecked.
  /// Each write to global or local memory passes a check, so a deep twin can tell what is unwritten. A pointer that is
  /// looked up does not spoil that, but assembly or an unknown built-in may.
  bool sees_all_writes = true;
  bool takes_allocations = false;  ///< It looks pointers up, and so has the table of device/abi/allocations.h.
  bool exposes_addresses = false;  ///< It may leave the address of a buffer in memory, for a later launch to use.
  bool gains_from_group = false;   ///< Another `largest_group` might prove more.
  bool has_checks = false;         ///< Of bounds, so that a lean twin would be faster on a GPU.

  SpaceUse global;
  SpaceUse local;
  bool shares = false;  ///< It needs the header in local memory.
  bool has_async_copies = false;
  bool has_local_atomics = false;
  bool lacks_votes = false;           ///< Its work-groups may diverge at a barrier that it cannot check beforehand.
  bool may_rely_on_lockstep = false;  ///< It has volatile memory, fences or assembly, which such code needs.
  std::vector<std::uint32_t> local_variables;  ///< Where the cells of each end, in bytes of memory.
  bool has_oversized_variables = false;        ///< Local ones, which are not among those.
  std::optional<LeanCells> lean_cells;
  std::optional<Obliviousness> oblivious;  ///< Only a deep twin tells.

  void serialize(auto& archive) {
    archive(name, relies_on_group, knows_all_origins, sees_all_writes, takes_allocations, exposes_addresses,
            gains_from_group, has_checks, global, local, shares, has_async_copies, has_local_atomics, lacks_votes,
            may_rely_on_lockstep, local_variables, has_oversized_variables, lean_cells, oblivious);
  }
};

/// In a unit's source, this line comes between clsan's device code and the user's.
inline constexpr std::string_view kEndOfRuntime = "// The rewritten program begins here.\n";

struct TwinUnit {
  std::string source;
  std::string options;
  bool is_il = false;

  void serialize(auto& archive) { archive(source, options, is_il); }
};

struct Twin {
  std::string failure;  ///< Why there is no twin; then the rest is empty.
  std::vector<TwinUnit> units;
  std::vector<Link> links;  ///< As the original's.
  std::vector<TwinKernelInfo> kernels;
  std::vector<Site> sites;
  std::vector<Declared> declared;
  /// Variables of kernel functions that have only one value in a work-item. Reports show them.
  std::vector<IndexVariable> invariants;
  bool is_deep = false;  ///< Its kernels take the shadow arguments.
  bool has_sub_group_barriers = false;

  void serialize(auto& archive) {
    archive(failure, units, links, kernels, sites, declared, invariants, is_deep, has_sub_group_barriers);
  }
};

}  // namespace clsan::compiler
