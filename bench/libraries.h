#pragma once

#include "workloads.h"

/// Workloads that run other people's kernels.
namespace clsan::bench {

Job clblast_gemm(const Device& device);
Job clfft(const Device& device);

}  // namespace clsan::bench
