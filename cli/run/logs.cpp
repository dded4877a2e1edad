#include "cli/run/logs.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <optional>
#include <string>

#include "cli/failure.h"
#include "config/paths.h"
#include "config/session.h"
#include "report/log.h"
#include "support/text.h"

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

struct LogFile {
  fs::path shared;  ///< The file of all processes. Empty if there is no log, or each has its own.
  std::optional<std::system_error> failure;
};

LogFile try_directory(const std::string& pattern) {
  const std::size_t slash = pattern.rfind('/');
  if (slash == std::string::npos) return {};
  const std::string directory = pattern.substr(0, slash + 1);
  if (!config::can_expand(directory) || config::is_per_process(directory)) return {};
  if (::access(config::expand_path(directory).c_str(), W_OK | X_OK) == 0) return {};
  const int error = errno;
  return {.failure = report::cannot_open(pattern, error)};
}

LogFile try_file(const fs::path& file, const fs::path& program) {
  if (same_regular_file(file, program)) {
    throw Failure("the log " + quote(file.string()) + " is the program itself; give the log another name");
  }
  // Opening and closing a pipe would tell its reader that the log has ended.
  std::error_code missing;
  if (fs::is_fifo(file, missing)) return {file};
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_NOCTTY, 0666);
  const int error = errno;
  if (descriptor < 0) return {file, report::cannot_open(file, error)};
  ::close(descriptor);
  return {file};
}

LogFile try_log(const std::string& pattern, const fs::path& program) {
  if (pattern.empty()) return {};
  if (config::is_per_process(pattern) || !config::can_expand(pattern)) return try_directory(pattern);
  return try_file(config::expand_path(pattern), program);
}

void empty_log(LogFile& log) {
  if (log.failure || !fs::is_regular_file(log.shared) || is_own_stream(log.shared)) return;
  if (::truncate(log.shared.c_str(), 0) != 0) log.failure = report::cannot_open(log.shared, errno);
}

void drop_if_failed(const LogFile& log, report::LogFormat format, std::string& pattern) {
  if (!log.failure) return;
  std::cerr << report::note_without_log(format, *log.failure);
  pattern.clear();
}

}  // namespace

config::Options prepare_logs(config::Options options, const fs::path& program) {
  options.log_file = config::anchored(options.log_file);
  options.json = config::anchored(options.json);
  LogFile text = try_log(options.log_file, program);
  LogFile json = try_log(options.json, program);
  if (same_regular_file(text.shared, json.shared) && !is_own_stream(text.shared)) {
    throw Failure("log-file and json both name " + quote(text.shared.string()) + "; give each its own file");
  }

  // A log inherited from an enclosing clsan command may already hold that run's findings.
  const config::Options enclosing = config::under_command() ? config::from_environment() : config::Options{};
  if (options.log_file != enclosing.log_file) empty_log(text);
  if (options.json != enclosing.json) empty_log(json);

  drop_if_failed(text, report::LogFormat::text, options.log_file);
  drop_if_failed(json, report::LogFormat::json, options.json);
  return options;
}

}  // namespace clsan::cli
