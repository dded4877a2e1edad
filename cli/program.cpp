#include "cli/program.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/environment.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

namespace fs = std::filesystem;

int exec_error(const fs::path& file) {
  if (::access(file.c_str(), X_OK) != 0) return errno;
  if (fs::is_directory(file)) return EISDIR;
  return fs::is_regular_file(file) ? 0 : EACCES;
}

}  // namespace

Failure cannot_run(const std::string& name, int error) {
  std::string reason = std::strerror(error);
  if (error == ENOENT && exec_error(name) == 0) {
    reason = name.find('/') == std::string::npos ? "it is not in PATH; write " + quote("./" + name)
                                                 : "the interpreter that it names is missing";
  }
  return Failure("cannot run " + quote(name) + ": " + reason, error == ENOENT ? kNotFound : kNotExecutable);
}

fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int error = exec_error(name)) throw cannot_run(name, error);
    return name;
  }
  int error = ENOENT;
  const char* search_path = std::getenv("PATH");
  for (const std::string& directory : split_list(search_path != nullptr ? search_path : "/bin:/usr/bin")) {
    fs::path file = fs::path(directory.empty() ? "." : directory) / name;
    if (exec_error(file) == 0) return file;
    std::error_code unreachable;
    if (fs::is_regular_file(file, unreachable)) error = EACCES;
  }
  throw cannot_run(name, error);
}

}  // namespace clsan::cli
