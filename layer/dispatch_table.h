#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <filesystem>

/// The table through which clsan calls what lies below it.
namespace clsan::layer {

inline constexpr cl_uint kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

/// Those of OpenCL 1.2, which clsan calls for its own work on every device.
inline constexpr cl_uint kFewestEntries = offsetof(cl_icd_dispatch, clCreateFromGLTexture) / sizeof(void*) + 1;

/// A copy of a loader's table, which may be shorter or longer than that of the headers. A function that it lacks fails
/// with CL_INVALID_OPERATION.
cl_icd_dispatch complete_table(const cl_icd_dispatch* table, cl_uint entries);

/// Opens the loader for good, and points the table at the functions that it exports. The table stays as it is if the
/// library cannot be opened or is no loader.
void route_through(const std::filesystem::path& loader, cl_icd_dispatch& table);

}  // namespace clsan::layer
