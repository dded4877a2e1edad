#pragma once

/// The layer's part in the life of the process: start, fork and exit.
namespace clsan::layer {

/// Reads the options and opens the logs, on the first call. Throws config::Error.
void start_process();

bool has_started();
bool is_forked_child();
/// False in a forked child, which lacks the driver's threads, and once the process has begun to exit.
bool can_reach_driver();

/// Takes the last results, as the driver is about to go.
void leave_driver();

/// Writes the summary, as the process is about to die.
void summarize();

}  // namespace clsan::layer
