#pragma once

#include "harness/run.h"

namespace clsan::testing {

/// The same conditions, with the layer that counts the calls which reach the driver below clsan.
inline Conditions above_counting_layer(Conditions conditions) {
  conditions.wrapping = Wrapping::layer;
  conditions.environment["OPENCL_LAYERS"] = built("tests/mock/libclsan_counting_layer.so:") + built("lib/libclsan.so");
  return conditions;
}

}  // namespace clsan::testing
