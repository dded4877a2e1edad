#include "config/standard_error.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <csignal>
#include <cstring>
#include <string_view>
#include <system_error>

namespace clsan::config {
namespace {

int new_socket() { return ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

/// Calls bind or connect. An address holds only 107 bytes, so it names the session's folder through a descriptor.
bool use_address(decltype(::connect)* action, const Descriptor& socket, std::string_view session) {
  std::array<char, PATH_MAX> path{};
  session.substr(0, session.rfind('/')).copy(path.data(), path.size() - 1);
  const Descriptor folder(::open(path.data(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!socket || !folder) return false;
  sockaddr_un address{.sun_family = AF_UNIX};
  char* end = std::ranges::copy(std::string_view("/proc/self/fd/"), address.sun_path).out;
  end = std::to_chars(end, end + 10, folder.get()).ptr;
  std::ranges::copy(std::string_view("/stderr"), end);
  return TEMP_FAILURE_RETRY(action(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) == 0;
}

/// One byte, and room for a descriptor to travel with it.
struct Message {
  Message() = default;
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

void send_descriptor(const Descriptor& socket, int descriptor) {
  Message message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  ::sendmsg(socket.get(), &message.header, MSG_NOSIGNAL);
}

int receive_descriptor(const Descriptor& socket) {
  Message message;
  if (TEMP_FAILURE_RETRY(::recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC)) != 1) return -1;
  int descriptor = -1;
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof descriptor)) {
    std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  }
  return descriptor;
}

void serve(int listener) {
  for (;;) {
    const Descriptor borrower(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (borrower) {
      send_descriptor(borrower, STDERR_FILENO);
    } else if (errno != EINTR && errno != ECONNABORTED) {
      break;
    }
  }
  // Otherwise later borrowers would wait for an answer.
  ::shutdown(listener, SHUT_RDWR);
}

/// Signals must stay with the thread that passes them on to the program.
std::thread start_without_signals(int listener) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread server;
  try {
    server = std::thread(serve, listener);
  } catch (const std::system_error&) {
    ::shutdown(listener, SHUT_RDWR);
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return server;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor borrow_standard_error() noexcept {
  if (!under_command()) return Descriptor{};
  const Descriptor socket(new_socket());
  return Descriptor(use_address(::connect, socket, session_file()) ? receive_descriptor(socket) : -1);
}

StandardErrorLender::StandardErrorLender(const Session& session)
    : listener_(::fcntl(STDERR_FILENO, F_GETFD) >= 0 ? new_socket() : -1) {
  if (use_address(::bind, listener_, session.path().native()) && ::listen(listener_.get(), SOMAXCONN) == 0) {
    server_ = start_without_signals(listener_.get());
  }
}

StandardErrorLender::~StandardErrorLender() {
  if (!server_.joinable()) return;
  ::shutdown(listener_.get(), SHUT_RDWR);
  server_.join();
}

}  // namespace clsan::config
