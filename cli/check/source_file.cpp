#include "cli/check/source_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/failure.h"
#include "compiler/client/analysis.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

Failure cannot_read(const std::string& path, const std::string& reason) {
  return Failure("cannot read " + quote(path) + ": " + reason);
}

// It stops just past the limit, so that the analysis refuses an endless stream.
std::string read_bytes(const std::string& path) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (!file) throw cannot_read(path, std::strerror(errno));
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (bytes.size() <= compiler::kSourceLimit && std::feof(file.get()) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw cannot_read(path, std::strerror(errno));
  }
  return bytes;
}

std::string read_source(const std::string& path) {
  std::string text = read_bytes(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw cannot_read(path, "it is in UTF-16 or UTF-32, which OpenCL compilers do not read; save it as UTF-8");
  }
  // Files that are made to be embedded end with a terminator.
  text.erase(text.find_last_not_of('\0') + 1);
  if (text.find('\0') != std::string::npos) {
    throw cannot_read(path, "it holds zero bytes, so it is a binary file or UTF-16; give the source as UTF-8");
  }
  return text;
}

std::string option_text(const std::string& word) {
  if (word.find_first_of(" \t\n\"'\\") == std::string::npos) return word;
  // In build options a backslash escapes only these two, and not itself.
  std::string text = "\"";
  for (const char letter : word) {
    if (letter == '"' || letter == ' ') text += '\\';
    text += letter;
  }
  return text + '"';
}

}  // namespace

compiler::Dialect dialect_of(std::span<const std::string> build_options) {
  constexpr std::string_view kFlag = "-cl-std=";
  constexpr auto kVersions = std::to_array<std::string_view>({"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"});
  compiler::Dialect dialect;
  for (const std::string_view option : build_options) {
    if (!option.starts_with("-cl-std")) continue;
    const std::string_view name = option.substr(std::min(kFlag.size(), option.size()));
    if (std::ranges::find(kVersions, name) == kVersions.end()) {
      throw Failure("bad option " + quote(option) + "; write -cl-std= with CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0");
    }
    dialect.version = (name[2] - '0') * 100 + (name[4] - '0') * 10;
  }
  return dialect;
}

compiler::Unit read_unit(const std::string& path, std::span<const std::string> build_options,
                         const compiler::Dialect& dialect) {
  const std::string folder = std::filesystem::path(path).parent_path();
  std::string options = option_text("-I" + (folder.empty() ? "." : folder));
  for (const std::string& word : build_options) options += ' ' + option_text(word);
  return {.source = read_source(path),
          .name = path,
          .options = options,
          .directory = std::filesystem::current_path(),
          .dialect = dialect};
}

}  // namespace clsan::cli
