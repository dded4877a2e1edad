#pragma once

#include <cstddef>
#include <string>

namespace clsan::testing {

inline constexpr std::size_t kGeneratedGroupSize = 8;
/// The words of `out` and of `records` that each work-item has to itself.
inline constexpr std::size_t kGeneratedOutputs = 4;
inline constexpr std::size_t kGeneratedRecordWords = 6;
inline constexpr std::size_t kGeneratedInputs = 16;

/// A correct program with loops, jumps, barriers, structs and helpers, whose results do not depend on any order:
///
///     kernel void generated(global uint* out, global Record* records, global const uint* in, uint n)
///
/// With ALONE defined it has no barriers, and gives the same results in work-groups of one.
std::string generate_kernel(unsigned seed);

}  // namespace clsan::testing
