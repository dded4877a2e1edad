#include "worker.h"

#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "service.h"

namespace clsan::bench {

Worker::Worker(const std::string& platform, const Environment& environment) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  std::fflush(nullptr);
  process_ = fork();
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (process_ == 0) {
    close(ends[0]);
    unsetenv("OPENCL_LAYERS");
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    serve(ends[1], platform);
    std::exit(EXIT_SUCCESS);
  }
  close(ends[1]);
  socket_ = ends[0];
  try {
    device_ = receive().text.data();
  } catch (...) {
    stop();
    throw;
  }
}

Worker::~Worker() { stop(); }

double Worker::seconds_for(const Request& request) const {
  send_message(socket_, request);
  return receive().seconds;
}

Reply Worker::receive() const {
  Reply reply;
  if (!receive_message(socket_, reply)) throw std::runtime_error("a worker process died");
  if (reply.failed) throw std::runtime_error(reply.text.data());
  return reply;
}

void Worker::stop() const {
  // Closing is not enough, because a later worker has inherited this end.
  shutdown(socket_, SHUT_WR);
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  close(socket_);
}

}  // namespace clsan::bench
