#include "config/session.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

#include "config/options.h"
#include "support/text.h"

namespace clsan::config {
namespace {

char mark(Milestone milestone) { return static_cast<char>('A' + static_cast<int>(milestone)); }

}  // namespace

// A copy, because the program may clear its environment; an array, because exit handlers and signal handlers use it.
const char* session_file() noexcept {
  static const auto path = [] {
    std::array<char, PATH_MAX> copy{};
    if (const char* value = std::getenv(kSessionVariable)) std::strncpy(copy.data(), value, copy.size() - 1);
    return copy;
  }();
  return path.data();
}

void announce(Milestone milestone) noexcept {
  if (!under_command()) return;
  const int saved_errno = errno;
  // Without O_CREAT, a process that outlives the command leaves nothing behind.
  const int file = ::open(session_file(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
  if (file >= 0) {
    const char byte = mark(milestone);
    [[maybe_unused]] const auto written = TEMP_FAILURE_RETRY(::write(file, &byte, 1));
    ::close(file);
  }
  errno = saved_errno;
}

bool under_command() noexcept { return *session_file() != '\0'; }

Session::Session(const std::filesystem::path& directory) : path_(std::filesystem::absolute(directory) / "session") {
  if (!std::ofstream(path_)) throw Error("cannot create " + quote(path_.string()) + ": " + std::strerror(errno));
}

bool Session::reached(Milestone milestone) const {
  std::ifstream file(path_);
  const std::string marks{std::istreambuf_iterator<char>(file), {}};
  const auto taken_back = milestone == Milestone::failed ? std::ranges::count(marks, mark(Milestone::recovered)) : 0;
  return std::ranges::count(marks, mark(milestone)) > taken_back;
}

}  // namespace clsan::config
