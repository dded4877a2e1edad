#include "compiler/protocol/builder.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>

namespace clsan::compiler {
namespace {

bool send_all(int socket, const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const auto sent =
        TEMP_FAILURE_RETRY(::send(socket, static_cast<const char*>(bytes) + done, size - done, MSG_NOSIGNAL));
    if (sent <= 0) return false;
    done += sent;
  }
  return true;
}

bool receive_all(int socket, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const auto received = TEMP_FAILURE_RETRY(::recv(socket, static_cast<char*>(bytes) + done, size - done, 0));
    if (received <= 0) return false;
    done += received;
  }
  return true;
}

}  // namespace

bool send_message(int socket, std::string_view message) {
  const std::uint64_t size = message.size();
  return send_all(socket, &size, sizeof size) && send_all(socket, message.data(), size);
}

std::optional<std::string> receive_message(int socket) {
  std::uint64_t size = 0;
  if (!receive_all(socket, &size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  return receive_all(socket, message.data(), size) ? std::optional{std::move(message)} : std::nullopt;
}

}  // namespace clsan::compiler
