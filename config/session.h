#pragma once

#include <cstdint>
#include <filesystem>

/// How processes under one clsan command tell it what happened to them.
namespace clsan::config {

/// A process that has `recovered` takes its own `failed` back.
enum class Milestone : std::uint8_t { layer_loaded, failed, recovered };

inline constexpr const char* kSessionVariable = "CLSAN_SESSION";

/// Records the milestone for the clsan command that this process runs under. Without one it does nothing.
void announce(Milestone milestone) noexcept;

/// Whether a clsan command started this process. It then has emptied the shared logs.
bool under_command() noexcept;

/// The file of that command's session. Empty without one.
const char* session_file() noexcept;

/// The command's end. Processes find the file by name, in kSessionVariable, because a descriptor would not survive
/// launchers that close what they inherit.
class Session {
 public:
  /// Creates the file in a private directory, by absolute path. Throws Error.
  explicit Session(const std::filesystem::path& directory);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool reached(Milestone milestone) const;

 private:
  std::filesystem::path path_;
};

}  // namespace clsan::config
