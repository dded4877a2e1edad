// Each included file goes under `files` at its absolute path, so that includes which are relative to other files stay
// right. With the working directory /app and the option -Ikernels:
//
//   /app/kernels/common.h    becomes    files/app/kernels/common.h
//   -Ikernels                becomes    the include folders files/app and files/app/kernels
//
// PoCL takes no space in an option, even in quotes. So a folder that an option names has its awkward characters
// escaped:
//
//   /my app/common.h         becomes    files/my%20app/common.h

#include "capture/record/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/option_words.h"

namespace clsan::capture {
namespace {

namespace fs = std::filesystem;

using FilesByPath = std::map<std::string, std::string>;

constexpr std::string_view kMirror = "files";
constexpr std::string_view kAwkward = " \t\n\v\f\r\"'\\";

std::string escape_for(char awkward) { return fmt::format("%{:02X}", static_cast<unsigned char>(awkward)); }

/// A unit's options, with those that name paths set apart.
struct SplitOptions {
  explicit SplitOptions(const compiler::Unit& unit) : directory(unit.directory) {
    const std::vector<OptionWord> words = option_words(unit.options);
    for (auto word = words.begin(); word != words.end(); ++word) {
      const bool has_next = word + 1 != words.end();
      if (word->text.starts_with("-I")) {
        folders.push_back(directory / (word->text.size() > 2 || !has_next ? word->text.substr(2) : (++word)->text));
      } else if (word->text == "-include" && has_next) {
        const fs::path name = (++word)->text;
        forced.push_back(unit.files.contains((directory / name).lexically_normal()) ? directory / name : name);
      } else {
        others.append(others.empty() ? "" : " ").append(word->as_written);
      }
    }
  }

  fs::path directory;
  std::vector<fs::path> folders;
  std::vector<fs::path> forced;  ///< One that was found through an include folder stays relative.
  std::string others;
};

/// Gives each absolute path its place in the capture.
class Mirror {
 public:
  explicit Mirror(const compiler::Request& request) {
    for (const compiler::Unit& unit : request.units) {
      const SplitOptions options{unit};
      add_with_parents(options.directory);
      for (const fs::path& folder : options.folders) add_with_parents(folder);
      for (const fs::path& file : options.forced) add_with_parents(file);
    }
  }

  /// Other names stay as they are, since an include may spell them out.
  [[nodiscard]] std::string place_of(const fs::path& absolute) const {
    std::string place{kMirror};
    fs::path so_far = "/";
    for (const fs::path& part : absolute.lexically_normal().relative_path()) {
      if (part.empty()) continue;
      const bool is_escaped = in_options_.contains(so_far /= part);
      place += '/';
      for (const char letter : part.native()) {
        const bool is_awkward = kAwkward.find(letter) != std::string_view::npos;
        place += is_escaped && is_awkward ? escape_for(letter) : std::string{letter};
      }
    }
    return place;
  }

  /// Redirects the includes that name a file by its absolute path. Lines keep their numbers.
  [[nodiscard]] std::string redirected(std::string text, const FilesByPath& files) const {
    for (const auto& [path, contents] : files) {
      for (size_t at = 0; (at = text.find(path, at + 1)) != std::string::npos;) {
        const bool is_whole_name = (text[at - 1] == '"' || text[at - 1] == '<') &&
                                   text.find_first_of("\">\\", at + path.size()) == at + path.size();
        if (is_whole_name) text.replace(at, path.size(), place_of(path));
      }
    }
    return text;
  }

  void redirect_options(const compiler::Unit& from, Unit& to) const {
    const SplitOptions options{from};
    to.options = redirected(options.others, from.files);
    for (const fs::path& file : options.forced)
      to.forced_includes.push_back(file.is_relative() ? file.string() : place_of(file));
    if (from.files.empty()) return;
    to.include_folders.push_back(place_of(options.directory));
    for (const fs::path& folder : options.folders) to.include_folders.push_back(place_of(folder));
    to.include_folders.emplace_back(".");
  }

 private:
  void add_with_parents(const fs::path& path) {
    fs::path so_far;
    for (const fs::path& part : path.lexically_normal()) in_options_.insert(so_far /= part);
  }

  std::set<fs::path> in_options_;
};

/// A folder with no files is worth keeping only if an include such as "../common.h" passes through it.
void drop_or_keep_empty_folders(Unit& unit, const FilesByPath& read, FilesByPath& stored) {
  const auto climbs = [](const auto& file) { return file.first.find("/../") != std::string::npos; };
  const bool keeps_all = std::ranges::any_of(read, climbs);
  std::erase_if(unit.include_folders, [&](const std::string& folder) {
    const auto first = stored.lower_bound(folder + '/');
    if (folder == "." || (first != stored.end() && first->first.starts_with(folder + '/'))) return false;
    // Archives and git drop an empty folder.
    if (keeps_all) stored[folder + "/.keep"];
    return !keeps_all;
  });
}

}  // namespace

Program portable_program(const compiler::Request& request) {
  const Mirror mirror{request};
  Program program;
  FilesByPath stored;
  for (const compiler::Unit& from : request.units) {
    Unit& unit = program.units.emplace_back(Unit{.is_il = from.is_il});
    const std::string stem = request.units.size() > 1 ? fmt::format("source{}", program.units.size()) : "source";
    unit.source = from.is_il ? StoredFile{stem + ".spv", from.source}
                             : StoredFile{stem + ".cl", mirror.redirected(from.source, from.files)};
    for (const auto& [name, text] : from.headers) {
      const std::string path = fmt::format("{}-header{}.h", stem, unit.headers.size() + 1);
      unit.headers.push_back({name, {path, mirror.redirected(text, from.files)}});
    }
    for (const auto& [id, bytes] : from.specialisations) unit.specialisations.push_back({id, {bytes}});
    for (const auto& [path, text] : from.files)
      stored.try_emplace(mirror.place_of(path), mirror.redirected(text, from.files));
    mirror.redirect_options(from, unit);
    drop_or_keep_empty_folders(unit, from.files, stored);
  }
  for (auto& [path, text] : stored) program.included_files.push_back({path, std::move(text)});
  if (!request.links.empty()) program.link_options = request.links.back().options;
  return program;
}

std::string original_path(std::string copy) {
  const size_t start = copy.find(fmt::format("{}/", kMirror));
  if (start == std::string::npos) return copy;
  copy.erase(0, start + kMirror.size());
  for (const char awkward : kAwkward) {
    const std::string escape = escape_for(awkward);
    for (size_t at = 0; (at = copy.find(escape, at)) != std::string::npos;) copy.replace(at, escape.size(), 1, awkward);
  }
  return copy;
}

}  // namespace clsan::capture
