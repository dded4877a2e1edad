#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "compiler/protocol/request.h"

namespace clsan::compiler {

/// What #include can see: a unit's headers and remembered files, then regular files on disk. It keeps a record.
class IncludeFiles : public llvm::vfs::FileSystem {
 public:
  /// Where Unit::headers appear.
  static constexpr std::string_view header_folder = "/<headers>/";

  explicit IncludeFiles(const Unit& unit);

  std::string absolute(const std::string& path) const;
  const std::map<std::string, std::string>& read_from_disk() const { return from_disk_; }
  const std::set<std::string>& missing() const { return missing_; }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine& folder, std::error_code& error) override;
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return directory_; }
  std::error_code setCurrentWorkingDirectory(const llvm::Twine& path) override;

 private:
  const std::string* find(const std::string& path);
  llvm::vfs::Status describe(const std::string& name, const std::string* text) const;

  std::string directory_ = "/";
  std::map<std::string, std::string> given_;
  std::set<std::string> given_as_missing_;
  std::map<std::string, std::string> from_disk_;
  std::set<std::string> missing_;
};

}  // namespace clsan::compiler
