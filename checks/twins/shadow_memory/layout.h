#pragma once

#include <vector>

#include "device/abi/shadow.h"
#include "shadow/launch.h"

namespace clsan::twins {

/// Where a deep twin finds the cells for one launch. device/abi/shadow.h describes the words.
struct ShadowLayout {
  struct Request {
    const compiler::Twin& twin;
    const compiler::TwinKernelInfo& kernel;
    const shadow::Signature& signature;
    const shadow::Arguments& arguments;
    const shadow::Geometry& geometry;
    cl_ulong finds = 0;
    size_t local_room = 0;  ///< At least the group header.
    size_t global_room = 0;
    size_t cells_of_table = 0;  ///< The bytes that the table of allocations has taken at the start of that.
  };

  explicit ShadowLayout(const Request& request);

  cl_ulong2 layout{};
  std::vector<cl_ulong2> places;  ///< By argument. Those of buffers lack CLSAN_FINDS_UNINIT.
  size_t local_bytes = sizeof(abi::Cell);
  size_t global_bytes = 0;  ///< Of the cells alone.

  std::vector<std::uint32_t> without_cells;  ///< Arguments for which there was no room.
  bool has_variables_without_cells = false;
  bool has_too_many_work_items = false;

 private:
  /// Returns the grain of the cells.
  unsigned lay_out_local(const Request& request);
  /// Returns how many bytes of them a full twin follows.
  size_t lay_out_variables(const Request& request, unsigned grain);
  void lay_out_global(const Request& request);
};

}  // namespace clsan::twins
