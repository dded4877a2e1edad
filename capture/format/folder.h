#pragma once

#include <filesystem>

#include "capture/format/capture.h"

namespace clsan::capture {

/// Fills a folder that exists. The manifest comes last, so a folder without one is incomplete. Throws Error, or
/// std::system_error for the disk's refusals.
void write_folder(const Capture& capture, const std::filesystem::path& folder);

/// Reads and validates all of it. Throws Error, naming the folder.
Capture read_folder(const std::filesystem::path& folder);

}  // namespace clsan::capture
