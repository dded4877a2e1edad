#include "compiler/tool/frontend/include_files.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <filesystem>
#include <fstream>
#include <optional>

namespace clsan::compiler {
namespace {

namespace fs = std::filesystem;
constexpr std::uintmax_t largest_file = 64 << 20;

class OpenFile : public llvm::vfs::File {
 public:
  OpenFile(llvm::vfs::Status status, llvm::StringRef text) : status_(std::move(status)), text_(text) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t, bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
  }
  std::error_code close() override { return {}; }

 private:
  llvm::vfs::Status status_;
  llvm::StringRef text_;
};

std::optional<std::string> read_regular_file(const std::string& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error || size > largest_file) return std::nullopt;
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) return std::nullopt;
  return text;
}

std::string lexically_normal(const std::string& path) { return fs::path(path).lexically_normal(); }

}  // namespace

IncludeFiles::IncludeFiles(const Unit& unit)
    : given_(unit.files), given_as_missing_(unit.missing.begin(), unit.missing.end()) {
  std::error_code error;
  if (const fs::path here = fs::current_path(error); !error) directory_ = here;
  directory_ = absolute(unit.directory);
  for (const auto& [name, text] : unit.headers) given_[lexically_normal(fs::path(header_folder) / name)] = text;
}

std::string IncludeFiles::absolute(const std::string& path) const {
  llvm::SmallString<256> result((fs::path(directory_) / path).string());
  // ".." stays, since it may follow a symbolic link.
  llvm::sys::path::remove_dots(result);
  return std::string(result);
}

const std::string* IncludeFiles::find(const std::string& path) {
  for (const std::string& key : {path, lexically_normal(path)}) {
    if (const auto given = given_.find(key); given != given_.end()) return &given->second;
  }
  if ((path + '/').starts_with(header_folder) || given_as_missing_.contains(path)) return nullptr;
  if (const auto known = from_disk_.find(path); known != from_disk_.end()) return &known->second;
  if (auto text = read_regular_file(path)) return &(from_disk_[path] = std::move(*text));
  if (std::error_code error; !fs::exists(path, error)) missing_.insert(path);
  return nullptr;
}

llvm::vfs::Status IncludeFiles::describe(const std::string& name, const std::string* text) const {
  using llvm::sys::fs::file_type;
  // Two paths to one file must have one identity, for #pragma once.
  std::error_code error;
  const fs::path real = fs::weakly_canonical(absolute(name), error);
  const llvm::sys::fs::UniqueID identity(0, std::hash<std::string>{}(error ? absolute(name) : real.string()));
  const file_type type = text ? file_type::regular_file : file_type::directory_file;
  return {name, identity, {}, 0, 0, text ? text->size() : 0, type, llvm::sys::fs::all_read};
}

// Whatever is no file passes for a folder. Clang would not look inside a folder that is absent, and so would neither
// find remembered files there nor reveal which paths it wanted.
llvm::ErrorOr<llvm::vfs::Status> IncludeFiles::status(const llvm::Twine& path) {
  return describe(path.str(), find(absolute(path.str())));
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> IncludeFiles::openFileForRead(const llvm::Twine& path) {
  const std::string* text = find(absolute(path.str()));
  if (!text) return std::make_error_code(std::errc::no_such_file_or_directory);
  return std::make_unique<OpenFile>(describe(path.str(), text), *text);
}

llvm::vfs::directory_iterator IncludeFiles::dir_begin(const llvm::Twine&, std::error_code& error) {
  error = std::make_error_code(std::errc::operation_not_supported);
  return {};
}

std::error_code IncludeFiles::setCurrentWorkingDirectory(const llvm::Twine& path) {
  directory_ = absolute(path.str());
  return {};
}

}  // namespace clsan::compiler
