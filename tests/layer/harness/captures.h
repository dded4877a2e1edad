#pragma once

#include <algorithm>
#include <optional>

#include "harness/run.h"

namespace clsan::testing {

/// A folder for --capture, with the means to replay what is in it.
class Captures {
 public:
  Captures() {
    if (!is_replay()) folder_.emplace();
  }

  [[nodiscard]] std::filesystem::path path() const { return folder_ ? *folder_ / "captures" : ""; }
  [[nodiscard]] std::string option() const { return "capture=" + path().string(); }

  /// Of the subfolders, sorted.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator{path(), missing})
      found.push_back(entry.path().filename());
    std::ranges::sort(found);
    return found;
  }

  [[nodiscard]] Result replay(const std::string& name, const std::vector<std::string>& flags = {},
                              Device device = Device::any) const {
    std::vector<std::string> command{built("bin/clsan"), "replay", "--json=log.jsonl",
                                     "--cache-dir=" + built("tests/cache"), path() / name};
    command.insert(command.end(), flags.begin(), flags.end());
    return run_executable({.device = device, .wrapping = Wrapping::bare}, command);
  }

  /// Writes the C program, builds it with strict warnings, and runs it under clsan.
  [[nodiscard]] Result run_as_c(const std::string& name) const {
    const char* script = R"("$0" replay --write-c=launch.c "$1" &&
                            cc -std=c99 -Wall -Wextra -Werror launch.c -lOpenCL -o launch && ./launch)";
    return run_executable({.options = {"leaks=0"}}, {"sh", "-c", script, built("bin/clsan"), path() / name});
  }

 private:
  std::optional<TempFolder> folder_;
};

}  // namespace clsan::testing
