#pragma once

#include <sys/types.h>

#include <functional>

#include "capture/format/verdict.h"
#include "capture/replay/build.h"
#include "capture/replay/device_memory.h"
#include "config/options.h"
#include "support/file.h"

namespace clsan::capture {

/// Runs a capture in a child process, beside the caller, so that a crash or a hang of the kernel or the driver is only
/// a result. The caller must never have called OpenCL.
class Trial {
 public:
  struct Setting {
    DeviceChoice device;
    Flavour flavour;
    bool is_in_deep_mode = false;
    /// The kernel is built once, and launched this many times, each from the inputs as `vary` leaves them.
    unsigned runs = 1;
    std::function<void(Capture& inputs, unsigned run)> vary;
  };

  struct Result {
    /// `died` is for a crash or a device fault from the launch on, and `failed` for any other obstacle.
    enum class Ending : std::uint8_t { finished, no_device, failed, died };

    [[nodiscard]] bool has_finished() const { return ending == Ending::finished; }

    Ending ending = Ending::failed;
    std::string reason;
    std::string device;             ///< As a message names it.
    std::vector<Contents> outputs;  ///< Of each run, if all have finished.
    LogContents log;                ///< In deep mode.
  };

  Trial(const Capture& capture, Setting setting, const config::Options& options);
  Trial(const Trial&) = delete;
  /// Kills the child if it still runs.
  ~Trial();

  /// To be called once.
  Result wait();

 private:
  [[noreturn]] void be_child(const config::Options& options) const;
  void run_in_child() const;
  void switch_deep_mode_on(const config::Options& options) const;

  const Capture& capture_;
  Setting setting_;
  int timeout_;
  File device_ = File::in_memory();
  File reason_ = File::in_memory();
  File launches_ = File::in_memory();  ///< Gets a byte before each launch.
  File outputs_ = File::in_memory();
  File log_ = File::in_memory();
  pid_t child_ = 0;
};

}  // namespace clsan::capture
