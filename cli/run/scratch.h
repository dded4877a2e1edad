#pragma once

#include <filesystem>

namespace clsan::cli {

/// A private directory for one run, removed with its contents at the end of the scope. Its path is absolute and can
/// stand in LD_LIBRARY_PATH and LD_PRELOAD.
class Scratch {
 public:
  /// Throws Failure.
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace clsan::cli
