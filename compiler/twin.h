#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/facts.h"
#include "compiler/request.h"

/// A twin is a program rewritten so that each access is checked. compiler/tool/twin/runtime.cl holds the checks.
///
/// Each of its kernels has the original's name and parameters, and then these:
///   global ulong* log, global uint* flag, ulong launch   where faults go, and whose they are
///   ulong2 extent                                        for each pointer, image and sampler parameter, in order
namespace clsan::compiler {

using GroupSize = std::array<std::uint32_t, 3>;

struct TwinRequest {
  Request program;
  /// No launch will have a larger local size, so checks that this proves are left out. Zeros promise nothing.
  GroupSize largest_group{};
};

/// One access in the source.
struct Site {
  Position position;
  bool reads = false;
  bool writes = false;
  bool is_image = false;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::string element_type;  ///< What the pointer counts in.
  std::uint64_t element_size = 0;
};

/// A variable of the source, or an array in a struct, that accesses are checked against.
struct Declared {
  std::string name;
  std::string description;  ///< Such as "local array".
};

struct TwinKernel {
  std::string name;
  bool relies_on_group = false;
  bool knows_all_origins = true;  ///< Otherwise it has pointers that may go unchecked.
};

struct TwinUnit {
  std::string source;
  std::string options;
};

struct Twin {
  std::string failure;  ///< Why there is no twin; then the rest is empty.
  std::vector<TwinUnit> units;
  std::vector<TwinKernel> kernels;
  std::vector<Site> sites;
  std::vector<Declared> declared;
};

/// How a fault names what it missed. The low half is an argument's index, or kFirstDeclared plus an index into
/// Twin::declared, or kNullObject. The high half is 0, or 1 plus the index of an array that is a member of that.
inline constexpr std::uint32_t kFirstDeclared = 0x1000;
inline constexpr std::uint32_t kNullObject = 0xFFFF;

}  // namespace clsan::compiler
