#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The conversation with a builder, which is a run of clsan-builder with a socket for its standard input. It first
/// sends the name of its device, and then answers each BuildRequest with a BuiltProgram.
namespace clsan::compiler {

struct BuildRequest {
  std::string source;
  std::string options;

  void serialize(auto& archive) { archive(source, options); }
};

struct BuiltProgram {
  std::string binary;        ///< Empty if the build failed.
  std::string kernel_names;  ///< As CL_PROGRAM_KERNEL_NAMES gives them.
  double seconds = 0;        ///< Of CPU time.

  void serialize(auto& archive) { archive(binary, kernel_names, seconds); }
};

/// False if the other side has gone.
bool send_message(int socket, std::string_view message);
/// Nothing if the other side has gone.
std::optional<std::string> receive_message(int socket);

}  // namespace clsan::compiler
