#pragma once

#include "compiler/protocol/twin.h"
#include "driver/device.h"
#include "shadow/launch.h"
#include "shadow/signature.h"

/// Which launches may run a lean twin. It checks less than a full one, so it gets only those where that loses nothing.
namespace clsan::twins {

/// Whether a kernel's own twin on this device is a lean one. In deep mode it also has to pass the next test.
bool has_lean_twins(const Device& device);

/// Whether the kernel of this deep twin can do with lean cells, in groups of this size.
bool can_be_lean_and_deep(const compiler::Twin& twin, const compiler::TwinKernelInfo& kernel,
                          const shadow::Geometry& geometry);

/// Whether a kernel's own twin is lean, or deep with its shortcuts in line, and so has cheaper checks than the common
/// one.
bool own_twin_is_faster(const Device& device, bool is_deep);

/// Whether each pointer starts an aligned memory of known size, and no access can break a buffer's flags.
bool suit_lean_twin(const shadow::Arguments& arguments, const shadow::Signature& signature);

}  // namespace clsan::twins
