#include "cli/logs.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "cli/failure.h"
#include "config/paths.h"
#include "config/session.h"
#include "config/text.h"

namespace clsan::cli {
namespace {

namespace fs = std::filesystem;

bool same_regular_file(const fs::path& first, const fs::path& second) {
  std::error_code missing;
  return fs::is_regular_file(first, missing) && fs::equivalent(first, second, missing);
}

// As with --log-file=/dev/stderr 2>>file, where the shell has already decided whether to empty it.
bool is_own_stream(const fs::path& file) {
  return same_regular_file(file, "/proc/self/fd/1") || same_regular_file(file, "/proc/self/fd/2");
}

Failure cannot_write(const fs::path& file, int error) {
  return Failure("cannot open the log " + config::quote(file.string()) + ": " + std::strerror(error));
}

void check_directory(const std::string& pattern) {
  const std::size_t slash = pattern.rfind('/');
  if (slash == std::string::npos) return;
  const std::string directory = pattern.substr(0, slash + 1);
  if (!config::can_expand(directory) || config::is_per_process(directory)) return;
  if (::access(config::expand_path(directory).c_str(), W_OK | X_OK) != 0) throw cannot_write(pattern, errno);
}

void check_file(const fs::path& file, const fs::path& program) {
  if (same_regular_file(file, program)) {
    throw Failure("the log " + config::quote(file.string()) + " is the program itself; give the log another name");
  }
  // Opening and closing a pipe would tell its reader that the log has ended.
  std::error_code missing;
  if (fs::is_fifo(file, missing)) return;
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_NOCTTY, 0666);
  if (descriptor < 0) throw cannot_write(file, errno);
  ::close(descriptor);
}

// Returns the file that all processes share, or an empty path if each has its own.
fs::path check_log(const std::string& pattern, const fs::path& program) {
  if (pattern.empty()) return {};
  if (config::is_per_process(pattern) || !config::can_expand(pattern)) {
    check_directory(pattern);
    return {};
  }
  fs::path file = config::expand_path(pattern);
  check_file(file, program);
  return file;
}

void empty_log(const fs::path& file) {
  if (!fs::is_regular_file(file) || is_own_stream(file)) return;
  if (::truncate(file.c_str(), 0) != 0) throw cannot_write(file, errno);
}

}  // namespace

config::Options prepare_logs(config::Options options, const fs::path& program) {
  options.log_file = config::anchored(options.log_file);
  options.json = config::anchored(options.json);
  const fs::path text = check_log(options.log_file, program);
  const fs::path json = check_log(options.json, program);
  if (same_regular_file(text, json) && !is_own_stream(text)) {
    throw Failure("log-file and json both name " + config::quote(text.string()) + "; give each its own file");
  }

  // A log inherited from an enclosing clsan command may already hold that run's findings.
  const config::Options enclosing = config::under_command() ? config::from_environment() : config::Options{};
  if (options.log_file != enclosing.log_file) empty_log(text);
  if (options.json != enclosing.json) empty_log(json);
  return options;
}

}  // namespace clsan::cli
