// What lets one header be both C++ and OpenCL C.
//
// The headers of this folder describe every word that passes between the host and the device. C++ includes them, and
// finds their names in clsan::abi. The build also puts their text in front of the .cl files, without the parts that are
// only for C++. A twin has them in one scope with the user's code, so every name begins with clsan_ or CLSAN_.
#ifdef __cplusplus
#pragma once

#include <cstddef>
#include <cstdint>

#define CLSAN_INLINE constexpr

namespace clsan::abi {

using uchar = std::uint8_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;

static_assert(sizeof(1UL) == sizeof(ulong), "the suffix UL must mean what it does in OpenCL C");

}  // namespace clsan::abi
#endif

#ifndef __cplusplus
#define CLSAN_INLINE static inline __attribute__((always_inline))
#endif
