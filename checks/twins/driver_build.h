#pragma once

#include <stdexcept>

#include "compiler/protocol/twin.h"
#include "driver/device.h"
#include "driver/dispatch.h"
#include "programs/builders.h"

namespace clsan::twins {

/// The driver's refusal, with its log.
struct BuildFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Has the driver build a twin's units, or loads the binary of an earlier run. Throws BuildFailure.
Owned<cl_program> build_with_driver(const compiler::Twin& twin, programs::Purpose purpose, cl_context context,
                                    const Device& device);

}  // namespace clsan::twins
