#pragma once

#include <span>

#include "shadow/program.h"

/// Which source a binary came from. The cache keeps that, so a program that saves its binaries is checked in later
/// runs.
namespace clsan::programs {

/// For the binaries that the program has just been given, one for each of its devices.
void remember_binaries(const shadow::Program& program, unsigned char* const* binaries);

/// For a program that was made from these binaries.
void recall_binaries(shadow::Program& program, std::span<const cl_device_id> devices, const size_t* sizes,
                     const unsigned char** binaries);

}  // namespace clsan::programs
