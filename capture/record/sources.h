#pragma once

#include "capture/format/capture.h"
#include "compiler/protocol/request.h"

namespace clsan::capture {

/// Takes a self-contained request. The result builds in the capture's folder, and reads nothing outside it.
Program portable_program(const compiler::Request& request);

/// Of an included file that a replay has read from its copy.
std::string original_path(std::string copy);

}  // namespace clsan::capture
