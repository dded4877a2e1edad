#pragma once

#include <filesystem>

#include "capture/replay/session.h"

namespace clsan::capture {

/// Reads the capture and makes its folder the working directory. It is to be called before any call to OpenCL.
Capture enter_capture(const std::filesystem::path& folder);

/// For a kernel whose arguments are set. Throws Error if the driver refuses.
void enqueue_launch(const Session& session, cl_kernel kernel, const Capture& capture);

}  // namespace clsan::capture
