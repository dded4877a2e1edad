#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

/// A twin is a program rewritten so that each access is checked. compiler/tool/twin/runtime.cl holds the checks.
///
/// Each of its kernels has the original's name and parameters, and then these:
///   global ulong* log, global uint* flag, ulong launch   where faults go, and whose they are
///   global ulong* arena, local ulong* cells, ulong2 plan  only in a deep twin
/// and then, for each pointer, image and sampler parameter in order:
///   ulong4 extent
///   ulong2 place, global uint* bitmap                    only in a deep twin
namespace clsan::compiler {

using GroupSize = std::array<std::uint32_t, 3>;

struct TwinRequest {
  Request program;
  /// No launch will have a larger local size, so checks that this proves are left out. Zeros promise nothing.
  GroupSize largest_group{};
  std::string only_kernel;  ///< If set, the twin serves just this kernel and may spend code on its speed.
  bool is_for_gpu = false;
  bool is_deep = false;
  bool wants_votes = true;  ///< For a deep twin, which builds faster without.
  bool has_64_bit_atomics = true;
  /// By kernel, the size to require as cl_intel_required_subgroup_size allows, unless the source requires one.
  std::map<std::string, std::uint32_t> sub_group_sizes;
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
  bool may_go_unused = false;  ///< It reads local memory into a variable that is copied back there.
};

/// A variable of the source, or an array in a struct, that accesses are checked against.
struct Declared {
  std::string name;
  std::string description;  ///< Such as "local array".
};

/// What a kernel does with global or with local memory, as far as deep mode cares.
struct SpaceUse {
  std::uint32_t finest_access = 4;       ///< Up to 4: every access is aligned to it and covers a multiple of it.
  bool is_synchronised_by_hand = false;  ///< With locks, flags or counters, which order accesses unseen.
  bool compares_and_swaps = false;
};

struct TwinKernelInfo {
  std::string name;
  bool relies_on_group = false;
  bool knows_all_origins = true;  ///< Otherwise it has pointers that may go unchecked.
  bool gains_from_group = false;  ///< Another `largest_group` might prove more.
  bool is_short = false;          ///< On a GPU it would be faster as the `only_kernel`.

  SpaceUse global;
  SpaceUse local;
  bool shares = false;       ///< It needs the header in local memory.
  bool lacks_votes = false;  ///< Its work-groups may part at a barrier that it cannot check beforehand.
  std::vector<std::uint32_t> local_variables;  ///< Where the cells of each end, in bytes of memory.
};

struct TwinUnit {
  std::string source;
  std::string options;
};

struct Twin {
  std::string failure;  ///< Why there is no twin; then the rest is empty.
  std::vector<TwinUnit> units;
  std::vector<Link> links;  ///< As the original's.
  std::vector<TwinKernelInfo> kernels;
  std::vector<Site> sites;
  std::vector<Declared> declared;
  bool is_deep = false;
  bool has_sub_group_barriers = false;
};

/// How a fault names what it missed. The low half is an argument's index, or kFirstDeclared plus an index into
/// Twin::declared, or kNullObject. The high half is 0, or 1 plus the index of an array that is a member of that.
inline constexpr std::uint32_t kFirstDeclared = 0x1000;
inline constexpr std::uint32_t kNullObject = 0xFFFF;

}  // namespace clsan::compiler
