#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clsan::testing {

/// A fresh folder, removed with its contents at the end of the scope.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Changes to the inherited environment. A variable without a value is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  std::vector<std::string> arguments;  ///< The first is the program, looked up in PATH.
  Environment environment;
  std::filesystem::path folder;  ///< The working folder; a temporary one if empty.
  std::string input;
};

struct Outcome {
  int status = 0;  ///< As a shell gives it: the exit status, or 128 plus the signal.
  int signal = 0;  ///< The signal that ended the process, if one did.
  std::string out;
  std::string err;
};

/// Runs the command to its end. One that hangs is killed with its children, and then this throws.
Outcome run_process(const Command& command);

/// Empty if there is no such file.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& text);

}  // namespace clsan::testing
