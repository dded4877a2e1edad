#include "capture/replay/trial.h"

#include <clsan.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <utility>

#include "capture/replay/launch.h"
#include "config/session.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

using Ending = Trial::Result::Ending;

// A driver that calls exit() is unlikely to pick one of these.
constexpr int kFirstStatus = 100;

struct DeviceDied : Error {
  using Error::Error;
};

std::string first_error_in(const std::string& log) {
  constexpr std::size_t kLongest = 200;
  std::istringstream lines{log};
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos) return " (" + line.substr(0, kLongest) + ')';
  }
  return "";
}

}  // namespace

Trial::Trial(const Capture& capture, Setting setting, const config::Options& options)
    : capture_(capture), setting_(std::move(setting)), timeout_(options.compare_timeout), child_(::fork()) {
  if (child_ < 0) throw Error(fmt::format("a process cannot be started: {}", std::strerror(errno)));
  if (child_ == 0) be_child(options);
}

Trial::~Trial() {
  if (child_ == 0) return;
  ::kill(child_, SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

void Trial::be_child(const config::Options& options) const {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::alarm(timeout_);
  // The kernel's printf must not get into the verdict.
  const int nowhere = ::open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere, stream);
  const auto end = [&](Ending ending, const std::string& reason) {
    reason_.write(reason);
    ::_exit(kFirstStatus + static_cast<int>(ending));
  };
  try {
    if (setting_.is_in_deep_mode) switch_deep_mode_on(options);
    run_in_child();
  } catch (const NoSuchDevice& error) {
    end(Ending::no_device, error.what());
  } catch (const DeviceDied& error) {
    end(Ending::died, error.what());
  } catch (const BuildFailure& failure) {
    end(Ending::failed, failure.what() + first_error_in(failure.log));
  } catch (const std::exception& error) {
    end(Ending::failed, error.what());
  }
  ::_exit(kFirstStatus + static_cast<int>(Ending::finished));
}

void Trial::switch_deep_mode_on(const config::Options& options) const {
  const auto layer = std::filesystem::canonical("/proc/self/exe").parent_path() / "../../lib/libclsan.so";
  const config::Options deep{.mode = config::Mode::deep,
                             .json = fmt::format("/proc/self/fd/{}", log_.descriptor()),
                             .cache_dir = options.cache_dir,
                             .cache_size = options.cache_size,
                             .compiler_timeout = options.compiler_timeout};
  ::setenv("OPENCL_LAYERS", layer.lexically_normal().c_str(), 1);
  ::setenv(config::kOptionsVariable, config::serialize(deep).c_str(), 1);
  // Its findings must not fail the program's run.
  ::unsetenv(config::kSessionVariable);
}

void Trial::run_in_child() const {
  // It is never released, as a kernel may have damaged the driver's heap.
  Session& session = *new Session{choose_device(setting_.device, capture_.device)};
  device_.write(fmt::format("{} ({})", quote(session.device.identity.name), session.device.identity.platform));
  if (setting_.is_in_deep_mode && !clsan_is_attached()) throw Error("the loader ignores layers");
  cl_kernel kernel = build_kernel(session, capture_, setting_.flavour);
  for (unsigned run = 0; run < setting_.runs; ++run) {
    std::optional<Capture> varied;
    if (setting_.vary) setting_.vary(varied.emplace(capture_), run);
    const Capture& inputs = varied ? *varied : capture_;
    DeviceMemory memory{session, inputs};
    memory.bind(kernel);
    launches_.write("+");
    enqueue_launch(session, kernel, inputs);
    try {
      check_status(clFinish(session.queue), "clFinish");
      for (const std::string& bytes : memory.download()) outputs_.write(bytes);
    } catch (const Error& error) {
      throw DeviceDied(error.what());
    }
  }
}

Trial::Result Trial::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child_, &status, 0));
  child_ = 0;
  Result result{.reason = reason_.read(), .device = device_.read(), .log = read_log(log_.read())};
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) - kFirstStatus : -1;
  if (code >= 0 && code <= static_cast<int>(Ending::died)) {
    result.ending = static_cast<Ending>(code);
  } else if (WIFEXITED(status)) {
    result.reason = fmt::format("the driver ended the process with status {}", WEXITSTATUS(status));
  } else if (WTERMSIG(status) == SIGALRM) {
    result.reason = fmt::format("it took more than {}, which is the compare-timeout", counted(timeout_, "second"));
  } else {
    result.reason = fmt::format("the process was killed by SIG{}", sigabbrev_np(WTERMSIG(status)));
    if (launches_.size() > 0 && WTERMSIG(status) != SIGKILL) result.ending = Ending::died;
  }
  if (!result.has_finished()) return result;
  const std::string all = outputs_.read();
  std::size_t at = 0;
  result.outputs.resize(setting_.runs);
  for (Contents& contents : result.outputs) {
    for (const Block& block : capture_.blocks)
      contents.push_back(all.substr(std::exchange(at, at + block.data_size), block.data_size));
  }
  return result;
}

}  // namespace clsan::capture
