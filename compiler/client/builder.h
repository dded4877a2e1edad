#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "compiler/protocol/builder.h"
#include "support/file.h"

namespace clsan::compiler {

/// The layer's end of a run of clsan-builder, which ends when this object does.
class Builder {
 public:
  struct Target {
    std::string driver;  ///< The path of its library.
    std::uint32_t device_index = 0;
    std::string device_name;
  };

  /// Returns before it is ready. Null if the machine has `most` for such devices already, whichever processes started
  /// them. Throws std::system_error.
  static std::shared_ptr<Builder> start(const Target& target, int most);

  explicit Builder(File socket) : socket_(std::move(socket)) {}

  /// Whether it has sent something, or has ended.
  [[nodiscard]] bool has_news(std::chrono::milliseconds patience = {}) const;
  /// Its first news. False if it has ended, or has found another device.
  [[nodiscard]] bool is_ready_for(const Target& target) const;

  void ask(const BuildRequest& request) const;
  /// Nothing if the build failed, or the builder has ended.
  [[nodiscard]] std::optional<BuiltProgram> answer() const;

  /// Ends it, even while another thread awaits its answer.
  void hang_up() const;
  /// Waits a short while, until it has given the device's memory back.
  void await_end() const;
  /// For a forked child. It leaves the builder to the parent.
  void disown() { socket_ = {}; }

 private:
  File socket_;
};

}  // namespace clsan::compiler
