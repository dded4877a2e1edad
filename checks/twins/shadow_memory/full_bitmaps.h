#pragma once

#include "shadow/command.h"

/// Kernels soon fill most of their buffers, and from then on a bitmap only costs a load beside each access.
namespace clsan::twins {

/// For a launch of a busy kernel. Now and then it has its buffers' bitmaps read, without a wait.
void look_for_full_bitmaps(shadow::Command& command);

}  // namespace clsan::twins
