#include "service.h"

#include <chrono>
#include <optional>

#include "device.h"
#include "protocol.h"
#include "workloads.h"

namespace clsan::bench {
namespace {

Reply saying(const std::string& text, bool failed) {
  Reply reply{.failed = failed};
  text.copy(reply.text.data(), reply.text.size() - 1);
  return reply;
}

template <typename Action>
Reply attempt(Action action) {
  try {
    return action();
  } catch (const cl::Error& error) {
    return saying(std::string(error.what()) + ": " + std::to_string(error.err()), true);
  } catch (const std::exception& error) {
    return saying(error.what(), true);
  }
}

class Stopwatch {
 public:
  explicit Stopwatch(const std::string& platform) : device_(platform) {}

  [[nodiscard]] const Device& device() const { return device_; }

  double seconds_for(const Request& request) {
    if (workload_ != request.workload) switch_to(request.workload);
    const auto start = std::chrono::steady_clock::now();
    run(request.steps);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  void switch_to(std::size_t workload) {
    // The old buffers go first, to leave room for the new ones.
    workload_.reset();
    job_ = {};
    job_ = workloads()[workload].prepare(device_);
    run(job_.warm_up_steps);
    workload_ = workload;
  }

  void run(std::size_t steps) const {
    for (std::size_t done = 0; done < steps; ++done) job_.step();
    device_.queue.finish();
  }

  Device device_;
  std::optional<std::size_t> workload_;
  Job job_;
};

}  // namespace

void serve(int socket, const std::string& platform) {
  std::optional<Stopwatch> stopwatch;
  send_message(socket, attempt([&] { return saying(stopwatch.emplace(platform).device().name(), false); }));
  for (Request request; stopwatch && receive_message(socket, request);) {
    send_message(socket, attempt([&] { return Reply{.seconds = stopwatch->seconds_for(request)}; }));
  }
}

}  // namespace clsan::bench
