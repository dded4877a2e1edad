// The hidden arguments of a twin's kernel. It has the original's name and parameters, and then these groups:
//
//   the log arguments
//   the shadow arguments        only in a deep twin
//   and for each pointer, image and sampler parameter in order:
//     its extent
//     its shadow arguments      only in a deep twin
//   the table of allocations    only if the kernel looks pointers up; see allocations.h
//
// Each enumeration below gives the positions in one group, and ends with their number.
#ifdef __cplusplus
#pragma once

#include <array>
#include <string_view>

#include "device/abi/language.h"

namespace clsan::abi {
#endif

enum { CLSAN_ARGUMENT_LOG, CLSAN_ARGUMENT_FLAG, CLSAN_ARGUMENT_LAUNCH, CLSAN_LOG_ARGUMENTS };
enum { CLSAN_ARGUMENT_POOL, CLSAN_ARGUMENT_CELLS, CLSAN_ARGUMENT_LAYOUT, CLSAN_SHADOW_ARGUMENTS };
enum { CLSAN_ARGUMENT_EXTENT, CLSAN_EXTENT_ARGUMENTS };
enum { CLSAN_ARGUMENT_PLACE, CLSAN_ARGUMENT_BITMAP, CLSAN_PARAMETER_SHADOW_ARGUMENTS };

// The launch word says whose faults these are. Launches with different tags never share an entry of the log.
//
//        63      62           32 31            0
//   | performs  |      tag      |    serial     |
//
// The top bit asks for bad accesses to be performed.
enum { CLSAN_TAG_BITS = 31 };
CLSAN_INLINE ulong clsan_pack_launch(bool performs, ulong tag, uint serial) {
  return (ulong)performs << 63 | tag << 32 | serial;
}
CLSAN_INLINE bool clsan_performs_bad_accesses(ulong launch) { return launch >> 63; }
CLSAN_INLINE ulong clsan_without_serial(ulong launch) { return launch >> 32; }
CLSAN_INLINE uint clsan_serial_of(ulong launch) { return (uint)launch; }

// How an access uses its memory. An update does both.
enum { CLSAN_READ = 1, CLSAN_WRITE = 2 };

// An extent is a ulong4, whose last lane is unused.
//
//               x                        y                          z
//   pointer   | bytes that may be read | bytes that may be written | the pointer's offset in them |
//   image     | its packed size        | the same                  | 0                            |
//   sampler   | 1 if it has no         | the same                  | 1 if it normalises           |
//             | addressing mode        |                           | coordinates                  |
//
// An image's size is packed like this, since PoCL cannot tell the width of every sort of image:
//
//    61     46 45     29 28      0
//   |  depth  | height  |  width  |
enum { CLSAN_HEIGHT_SHIFT = 29, CLSAN_DEPTH_SHIFT = 46, CLSAN_IMAGE_BITS = 62 };
CLSAN_INLINE ulong clsan_field(ulong word, uint from, uint to) { return word >> from & ((1UL << (to - from)) - 1); }
CLSAN_INLINE ulong clsan_pack_image(ulong width, ulong height, ulong depth) {
  return width | height << CLSAN_HEIGHT_SHIFT | depth << CLSAN_DEPTH_SHIFT;
}
CLSAN_INLINE int clsan_width_of(ulong size) { return (int)clsan_field(size, 0, CLSAN_HEIGHT_SHIFT); }
CLSAN_INLINE int clsan_height_of(ulong size) { return (int)clsan_field(size, CLSAN_HEIGHT_SHIFT, CLSAN_DEPTH_SHIFT); }
CLSAN_INLINE int clsan_depth_of(ulong size) { return (int)clsan_field(size, CLSAN_DEPTH_SHIFT, CLSAN_IMAGE_BITS); }

#ifdef __cplusplus
/// The size of memory, or of an image, whose real size is not known.
inline constexpr ulong kLargestSize = (ulong{1} << CLSAN_IMAGE_BITS) - 1;

constexpr std::array<ulong, 4> extent(ulong readable, ulong writable, ulong offset) {
  return {readable, writable, offset, 0};
}

/// How the twin declares each group. A parameter's index is appended to the names in the last two.
template <std::size_t count>
using Declarations = std::array<std::string_view, count>;
inline constexpr Declarations<CLSAN_LOG_ARGUMENTS> kLogArguments{"global ulong* clsan_log", "global uint* clsan_flag",
                                                                 "ulong clsan_launch"};
inline constexpr Declarations<CLSAN_SHADOW_ARGUMENTS> kShadowArguments{
    "global ulong* clsan_pool", "local ulong* clsan_cells", "ulong2 clsan_layout"};
inline constexpr Declarations<CLSAN_EXTENT_ARGUMENTS> kExtentArguments{"ulong4 clsan_extent_"};
inline constexpr Declarations<CLSAN_PARAMETER_SHADOW_ARGUMENTS> kParameterShadowArguments{"ulong2 clsan_place_",
                                                                                          "global uint* clsan_bitmap_"};

}  // namespace clsan::abi
#endif
