#pragma once

#include <CL/cl_icd.h>

/// A layer to load beside clsan is layer.cpp, which has the entry points, and one file that defines patch_layer().
namespace clsan::mock {

/// The functions below this layer.
const cl_icd_dispatch& below();

/// The table starts as a copy of below().
void patch_layer(cl_icd_dispatch& table);

}  // namespace clsan::mock
