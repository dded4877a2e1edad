#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace clsan {

/// Owns a descriptor. Failures throw std::system_error.
class File {
 public:
  /// The lowest number that a File takes: the program may have closed its standard streams and still write to them,
  /// and a child process needs the next number for itself.
  static constexpr int kLowest = 4;

  File() = default;
  /// Takes the result of a call such as open(), and throws errno if that failed.
  explicit File(int descriptor);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  static File in_memory();
  /// Nothing unless the path names a regular file that can be read.
  static std::optional<File> open_regular(const std::filesystem::path& path);

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::size_t size() const;
  /// From the start, wherever the file's position is.
  [[nodiscard]] std::string read(std::size_t limit = std::string::npos) const;
  void write(std::string_view bytes) const;
  void resize(std::size_t size) const;

 private:
  int descriptor_ = -1;
};

}  // namespace clsan
