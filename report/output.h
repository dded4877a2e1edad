#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace clsan::report {

/// Takes an errno value. Its text names the log and the cause.
std::system_error cannot_open(const std::filesystem::path& log, int error);

/// A file to append to from inside a program that may close any descriptor and reuse its number. The descriptor is
/// checked before each write, so nothing lands in a file of the program's. Not thread-safe.
class Output {
 public:
  /// The clsan command's standard error while there is such a command, and otherwise the file that is this process's
  /// now.
  Output();
  /// The file that a path with %p and the like names now. Throws cannot_open(), or config::Error for a variable that
  /// is not set.
  explicit Output(std::string pattern);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Appends in one write, and raises no signal. Throws std::system_error.
  void write(std::string_view bytes);

  /// Whether the next write would go to a terminal.
  [[nodiscard]] bool is_terminal() const;

  /// Takes the descriptor's file for this process's standard error.
  void move_to(int descriptor);

  void after_fork();

 private:
  using FileId = std::pair<dev_t, ino_t>;

  static std::optional<FileId> file_behind(int descriptor);
  [[nodiscard]] bool is_our_file(int descriptor) const;
  int usable_descriptor();
  void open(int flags);
  void keep_copy_of(int descriptor);
  void close();

  std::string pattern_;
  std::filesystem::path directory_;
  std::filesystem::path path_;
  std::optional<FileId> file_;
  int descriptor_ = -1;
};

}  // namespace clsan::report
