#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/report/merged_report.h"

namespace clsan::cli::merge {

/// A project's files. OpenCL is given source as text with no name, so a kernel's file is found by what it holds.
class SourceTree {
 public:
  explicit SourceTree(const std::filesystem::path& root);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// The path from the root, if it names a file under the root.
  [[nodiscard]] std::optional<std::string> relative(const std::filesystem::path& file) const;

  /// Whether the file lies under the root, and neither in a build tree nor among installed Python packages.
  [[nodiscard]] bool is_own(const std::string& file) const;

  /// The place with its file's path from the root and its line in that file. Nothing unless one place fits best.
  /// A place with no line stands for the kernel's definition.
  std::optional<report::Excerpt> find(report::Excerpt place, const std::optional<std::string>& kernel);

  /// Renames the finding's places in the kernel's source, where they can be found.
  void locate(report::Finding& finding);

 private:
  struct File {
    std::string path;
    std::vector<std::string> lines;
  };

  const std::vector<File>& kernel_files();

  std::filesystem::path root_;
  std::optional<std::vector<File>> kernel_files_;
  mutable std::map<std::filesystem::path, std::optional<std::string>> relative_paths_;
};

}  // namespace clsan::cli::merge
