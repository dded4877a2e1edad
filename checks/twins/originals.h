#pragma once

#include <map>
#include <memory>
#include <string>

#include "shadow/program.h"

/// What the driver made of the program's own kernels, in the respects in which their twins must be the same.
namespace clsan::twins {

struct OriginalKernel {
  std::shared_ptr<const shadow::Signature> signature;
  size_t largest_group = 0;
  size_t sub_group_size = 0;  ///< 0 if the driver does not tell.
  /// PoCL's, for one, follows the local size unless a size is required.
  bool has_fixed_sub_group_size = false;
};

/// By name.
using Originals = std::map<std::string, OriginalKernel>;

/// False for most programs, whose twins are then built without asking the driver about the originals.
bool must_match_originals(const compiler::Facts& facts, const Device& device);

/// The program's handle must be valid.
Originals describe_originals(shadow::Program& program, const Device& device);

/// What to put into a request for twins.
std::map<std::string, std::uint32_t> sub_group_sizes_to_require(const Originals& originals, const Device& device);

/// The size that the driver chose for the original or for its twin, whichever `kernel` is.
size_t sub_group_size(cl_kernel kernel, const OriginalKernel& original, const Device& device);

}  // namespace clsan::twins
