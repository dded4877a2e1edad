#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "protocol.h"

namespace clsan::bench {

/// A long-lived child process that runs workloads. The loader reads OPENCL_LAYERS once, at its first call, so bare and
/// wrapped need a process each, and the parent must never call OpenCL. Failures throw std::runtime_error.
class Worker {
 public:
  using Environment = std::map<std::string, std::string>;

  /// The worker has the given variables on top of the inherited ones, but inherits no layers.
  Worker(const std::string& platform, const Environment& environment);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  [[nodiscard]] const std::string& device() const { return device_; }
  [[nodiscard]] double seconds_for(const Request& request) const;

 private:
  [[nodiscard]] Reply receive() const;
  void stop() const;

  int socket_ = -1;
  pid_t process_ = -1;
  std::string device_;
};

}  // namespace clsan::bench
