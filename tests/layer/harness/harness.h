#pragma once

// Everything that a test of the layer needs. It is precompiled.

#include <gmock/gmock.h>

#include "harness/matchers.h"
#include "harness/run.h"
#include "harness/session.h"

namespace clsan::testing {

using ::testing::AllOf;

}  // namespace clsan::testing
