#pragma once

#include <string>
#include <string_view>

/// Patterns for the paths in options: %p (process id), %h (host name), %q{VAR} (environment variable) and %% (a percent
/// sign).
namespace clsan::config {

/// The path for this process. Throws Error for a malformed pattern or a variable that is not set;
/// under the clsan command such a variable becomes "unset".
std::string expand_path(std::string_view pattern);

/// Whether the pattern holds %p, so that no two processes share the file.
bool is_per_process(std::string_view pattern);

/// Whether every variable that the pattern names is set. A launcher such as mpirun sets some only for its children.
bool can_expand(std::string_view pattern);

/// Throws Error for a malformed pattern.
void check_pattern(std::string_view pattern);

/// The pattern that expands to exactly this path.
std::string literal_pattern(std::string_view path);

/// The pattern that names the same path from any directory.
std::string anchored(const std::string& pattern);

}  // namespace clsan::config
