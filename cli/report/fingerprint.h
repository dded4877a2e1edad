#pragma once

#include <cstdint>
#include <string>

#include "cli/report/merged_report.h"

/// What tells a finding from others when the program has been edited and rebuilt, so that lines, addresses, folders,
/// sizes and counts have all changed.
namespace clsan::cli::merge {

enum class LibraryFrames : std::uint8_t { skip, keep };

/// Equal for one fault in two versions of a program. A fault in kernel source is known by the text of its line, and
/// any other by the functions that made the call. Two faults can share a key, as on two equal lines.
std::string stable_key(const LoggedFinding& logged, LibraryFrames library_frames = LibraryFrames::skip);

/// The scope's label, and the functions and file names of the finding's stacks, without their lines. Where the program
/// was created has no part in this, or in the other two.
std::string call_paths(const LoggedFinding& logged);

/// The lines of its places in kernel source, and then those of its stacks.
std::vector<std::uint32_t> line_numbers(const LoggedFinding& logged);

/// Gives each finding a hash of its key, and a number among those that share the key.
void add_fingerprints(MergedReport& merged);

}  // namespace clsan::cli::merge
