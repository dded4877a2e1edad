// The table of allocations, in which a twin looks up a pointer that it has read from memory or made from a number.
//
// It lists the SVM and USM allocations of one context by address, and those that were freed lately. Only a kernel that
// has such pointers gets it, as its last hidden argument. The argument is null while there are no allocations.
//
//   | header | first allocation | second allocation | ...
//
// The header is as large as an allocation. Its first word says how many follow, and its second whether an argument of
// the launch is a buffer over only part of one.
#ifdef __cplusplus
#pragma once

#include <string_view>

#include "device/abi/language.h"

namespace clsan::abi {
#endif

enum { CLSAN_HAS_BUFFERS_OVER_PARTS = 1 };

typedef struct {
  ulong from, to;  // A pointer from the first up to but not including the second belongs to it. Red zones count.
  ulong base;
  ulong readable, writable;  // As in an extent. Both are 0 once it has been freed.
  uint object;               // See faults.h.
  uint mode;                 // This and the rest are only for a deep twin. See shadow.h.
  ulong cells;               // The index of its first cell in the pool.
  ulong bitmap;              // The address of its bitmap, or 0.
} clsan_Allocation;

#ifdef __cplusplus
static_assert(sizeof(clsan_Allocation) == 64);

/// How the twin declares the argument.
inline constexpr std::string_view kAllocationsArgument = "global const ulong* clsan_allocations";

}  // namespace clsan::abi
#endif
