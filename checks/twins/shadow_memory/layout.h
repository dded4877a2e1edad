#pragma once

#include <vector>

#include "shadow/launch.h"

namespace clsan::twins {

/// A shape has a group's three sizes, then the bits that a work-item's id takes, and then the mode of local variables.
inline constexpr unsigned kShapeSideBits = 14;

/// Where a deep twin finds the cells for one launch. compiler/tool/twin/shadow_memory.cl describes the words.
struct ShadowLayout {
  static constexpr cl_ulong kFindsRaces = 8;
  static constexpr cl_ulong kFindsUninit = 16;
  static constexpr cl_ulong kFindsDivergence = 32;
  /// The table that comes before the cells of global memory, in bytes.
  static constexpr size_t kSideTable = 0x40000 * sizeof(cl_ulong);
  /// The words that come before those of local memory, in bytes.
  static constexpr size_t kGroupHeader = 16 * sizeof(cl_ulong);

  struct Request {
    const compiler::Twin& twin;
    const compiler::TwinKernelInfo& kernel;
    const shadow::Signature& signature;
    const shadow::Arguments& arguments;
    const shadow::Geometry& geometry;
    cl_ulong finds = 0;
    size_t local_room = 0;  ///< At least kGroupHeader.
    size_t global_room = 0;
  };

  explicit ShadowLayout(const Request& request);

  cl_ulong2 plan{};
  std::vector<cl_ulong2> places;  ///< By argument. Those of buffers lack kFindsUninit.
  size_t local_bytes = sizeof(cl_ulong);
  size_t global_bytes = 0;  ///< Of the cells alone.

  std::vector<std::uint32_t> without_cells;  ///< Arguments for which there was no room.
  bool has_variables_without_cells = false;
  bool has_too_many_work_items = false;

 private:
  void lay_out_local(const Request& request);
  void lay_out_global(const Request& request);
};

}  // namespace clsan::twins
