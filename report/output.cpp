#include "report/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "config/paths.h"
#include "config/standard_error.h"
#include "support/text.h"

namespace clsan::report {
namespace {

// Out of the way of programs that expect the lowest free number.
constexpr int kHighDescriptor = 512;

/// Keeps the signal that a failed write raises from reaching the program.
class SignalShield {
 public:
  SignalShield() {
    sigset_t signals = only(SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &program_mask_);
    sigpending(&program_pending_);
  }
  SignalShield(const SignalShield&) = delete;
  SignalShield& operator=(const SignalShield&) = delete;
  ~SignalShield() { pthread_sigmask(SIG_SETMASK, &program_mask_, nullptr); }

  void absorb(int signal) const {
    if (sigismember(&program_pending_, signal) == 1) return;
    const sigset_t signals = only(signal);
    const timespec at_once{};
    sigtimedwait(&signals, nullptr, &at_once);
  }

 private:
  static sigset_t only(int signal) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    return signals;
  }

  sigset_t program_mask_{};
  sigset_t program_pending_{};
};

/// Returns 0 or the error.
int write_all(int descriptor, std::string_view bytes) {
  const SignalShield shield;
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    const int error = errno;
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (error == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (error != EINTR) {
      if (error == EPIPE) shield.absorb(SIGPIPE);
      if (error == EFBIG) shield.absorb(SIGXFSZ);
      return error;
    }
  }
  return 0;
}

bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

}  // namespace

std::system_error cannot_open(const std::filesystem::path& log, int error) {
  return {error, std::generic_category(), "cannot open the log " + quote(log.string())};
}

Output::Output() {
  // An inherited stream is never close-on-exec, so such a descriptor 2 is a file that the program opened.
  if (fcntl(STDERR_FILENO, F_GETFD) == 0) keep_copy_of(STDERR_FILENO);
}

Output::Output(std::string pattern) : pattern_(std::move(pattern)) {
  std::error_code no_directory;
  directory_ = std::filesystem::current_path(no_directory);
  open(0);
}

Output::~Output() { close(); }

void Output::write(std::string_view bytes) {
  const config::Descriptor borrowed = pattern_.empty() ? config::borrow_standard_error() : config::Descriptor{};
  if (const int error = write_all(borrowed ? borrowed.get() : usable_descriptor(), bytes)) {
    const std::string name = pattern_.empty() ? "standard error" : path_.string();
    throw std::system_error(error, std::generic_category(), "cannot write to " + name);
  }
}

bool Output::is_terminal() const {
  if (pattern_.empty()) {
    if (const config::Descriptor borrowed = config::borrow_standard_error()) return isatty(borrowed.get()) == 1;
    if (isatty(STDERR_FILENO) == 1) return true;
  }
  return is_our_file(descriptor_) && isatty(descriptor_) == 1;
}

void Output::move_to(int descriptor) {
  close();
  keep_copy_of(descriptor);
}

void Output::after_fork() {
  // A child that turns into a daemon must not keep the reader of standard error waiting.
  if (pattern_.empty() || config::is_per_process(pattern_)) {
    close();
    path_.clear();
  }
}

std::optional<Output::FileId> Output::file_behind(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

bool Output::is_our_file(int descriptor) const { return file_ && file_behind(descriptor) == file_; }

int Output::usable_descriptor() {
  // A terminal is no file of the program's, and test runners hand it back after they have captured a test's output.
  if (pattern_.empty() && (is_our_file(STDERR_FILENO) || isatty(STDERR_FILENO) == 1)) return STDERR_FILENO;
  if (is_our_file(descriptor_)) return descriptor_;
  descriptor_ = -1;
  // Without O_NONBLOCK a named pipe whose reader has left would hang the program.
  if (!pattern_.empty()) open(O_NONBLOCK);
  return descriptor_;
}

void Output::open(int flags) {
  const bool again = !path_.empty();
  if (!again) path_ = directory_ / config::expand_path(pattern_);
  // Opened again, a redirected stream would have a position of its own, and the program would write over the log.
  const int opened = path_ == "/dev/stderr"
                         ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
                         : ::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | flags, 0666);
  if (opened < 0) throw cannot_open(path_, errno);
  if (!again || !names_a_descriptor(path_.native()) || is_our_file(opened)) keep_copy_of(opened);
  ::close(opened);
}

void Output::keep_copy_of(int descriptor) {
  file_ = file_behind(descriptor);
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, kHighDescriptor);
  if (descriptor_ < 0) descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void Output::close() {
  if (is_our_file(descriptor_)) ::close(descriptor_);
  descriptor_ = -1;
}

}  // namespace clsan::report
