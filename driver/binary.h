#pragma once

#include <CL/cl.h>

#include <string>

namespace clsan {

/// What the driver has made of a program for one device. Empty if it has nothing.
std::string binary_of(cl_program program, cl_device_id device);

}  // namespace clsan
