#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clsan::cli {

struct Ending {
  int status = 0;
  int signal = 0;  ///< The signal that ended the process, if one did.
};

/// Takes a status from waitpid().
Ending ending_of(int wait_status);

/// Runs the program to its end with this process's streams, environment, signal mask and ignored signals, and passes
/// on the signals that this process gets. They stay blocked afterwards, so that cleaning up is not cut short.
/// Throws Failure.
Ending run_child(const std::filesystem::path& program, const std::vector<std::string>& arguments);

/// Ends this process the same way, so that a shell sees a signal as a signal.
[[noreturn]] void end_as(Ending ending);

/// The null-terminated array that exec takes. It points into the strings.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

}  // namespace clsan::cli
