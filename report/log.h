#pragma once

#include <memory>
#include <string_view>

#include "report/output.h"

namespace spdlog {
class logger;
}

namespace clsan::report {

/// A stream of finished records. A failed write is mentioned once and is otherwise ignored. Not thread-safe.
class Log {
 public:
  Log(std::shared_ptr<Output> output, std::shared_ptr<Output> complaints);

  void write(std::string_view record);

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace clsan::report
