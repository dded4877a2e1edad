#pragma once

#include <filesystem>
#include <string>

#include "capture/record/launch_copy.h"
#include "report/finding.h"

/// Puts copies on disk. A subfolder is filled under the name NAME.partial, and gets its real name when it is whole.
namespace clsan::capture {

/// Fixes the folder, which the program's changes of directory must not move.
void start_saving();

/// Chooses the copy's subfolder unless it has one, and fills it if the copy has arrived. Throws Error, after a note.
std::filesystem::path save(LaunchCopy& copy);

/// For a copy that has arrived: fills the subfolder that save() chose, if there is one.
void finish_saving(LaunchCopy& copy);

/// For a copy that will never arrive.
void abandon_saving(LaunchCopy& copy);

/// The command that looks for the same fault again.
std::string replay_command(const std::filesystem::path& folder);

}  // namespace clsan::capture
