#pragma once

#include "shadow/kernel.h"

/// A kernel may be given a pointer to USM that has been freed, as long as it does not follow it. A SYCL lambda that
/// captures such a pointer does just that. So the launch goes ahead, and the argument gets a range with no usable
/// bytes, like one that a pool has taken back.
namespace clsan::shadow {

inline bool is_freed_usm(const Argument& argument) {
  return argument.object && !argument.object->alive() && argument.memory() && argument.memory()->usm != Usm::none &&
         argument.kind == Argument::Kind::pointer;
}

/// Gives each such argument its range, before a launch.
void follow_frees(Kernel& kernel);

/// Whether the range is one of those, and not a pool's.
bool is_freed_allocation(const UsableRange& range);

}  // namespace clsan::shadow
