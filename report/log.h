#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "report/output.h"

namespace spdlog {
class logger;
}

namespace clsan::report {

enum class LogFormat : std::uint8_t { text, json };

/// The line for standard error when a run has to do without a log.
std::string note_without_log(LogFormat format, const std::system_error& cause);

/// A stream of finished records. A failed write is mentioned once and is otherwise ignored. Not thread-safe.
class Log {
 public:
  Log(std::shared_ptr<Output> output, std::shared_ptr<Output> complaints);

  void write(std::string_view record);

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace clsan::report
