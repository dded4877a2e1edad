#pragma once

#include <string>

#include "capture/format/capture.h"

namespace clsan::cli {

/// A C99 program that makes the launch with nothing but OpenCL. It holds the source and small data itself, and reads
/// included files and large data from the capture's folder.
std::string c_program(const capture::Capture& saved, const std::string& folder);

}  // namespace clsan::cli
