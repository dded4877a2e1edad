#include "compiler/client/builder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "compiler/client/spawn.h"
#include "compiler/protocol/protocol.h"

namespace clsan::compiler {
namespace {

/// A place among the machine's builders. It is the abstract name of a socket that nobody listens on, since such a name
/// needs no file and comes free however its holder ends.
std::optional<File> take_place(const std::string& device_name, int most) {
  File place{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  for (int number = 0; number < most; ++number) {
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to_n(address.sun_path + 1, sizeof address.sun_path - 1, "clsan-builder {} {}", number, device_name);
    if (::bind(place.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return place;
  }
  return std::nullopt;
}

bool happens(const File& socket, short event, std::chrono::milliseconds patience) {
  pollfd sign{socket.descriptor(), event};
  return TEMP_FAILURE_RETRY(::poll(&sign, 1, static_cast<int>(patience.count()))) > 0;
}

}  // namespace

std::shared_ptr<Builder> Builder::start(const Target& target, int most) {
  const std::optional<File> place = take_place(target.device_name, most);
  if (!place) return nullptr;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  const File theirs{ends[1]};
  auto builder = std::make_shared<Builder>(File{ends[0]});
  const File nowhere{::open("/dev/null", O_WRONLY | O_CLOEXEC)};
  const pid_t first = spawn({"clsan-builder", {target.driver, std::to_string(target.device_index)}, true},
                            {&theirs, &nowhere, &nowhere, &*place});
  TEMP_FAILURE_RETRY(::waitpid(first, nullptr, 0));
  return builder;
}

bool Builder::has_news(std::chrono::milliseconds patience) const { return happens(socket_, POLLIN, patience); }

bool Builder::is_ready_for(const Target& target) const {
  return receive_message(socket_.descriptor()) == target.device_name;
}

void Builder::ask(const BuildRequest& request) const { send_message(socket_.descriptor(), encode(request)); }

std::optional<BuiltProgram> Builder::answer() const {
  const auto message = receive_message(socket_.descriptor());
  BuiltProgram built = message ? decode<BuiltProgram>(*message) : BuiltProgram{};
  return built.binary.empty() ? std::nullopt : std::optional{std::move(built)};
}

void Builder::hang_up() const { ::shutdown(socket_.descriptor(), SHUT_WR); }

void Builder::await_end() const { happens(socket_, POLLHUP, std::chrono::seconds{2}); }

}  // namespace clsan::compiler
