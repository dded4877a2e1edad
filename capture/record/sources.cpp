// Each included file goes under `files` at its absolute path, so that includes which are relative to other files stay
// right. With the working directory /app and the option -Ikernels:
//
//   /app/kernels/common.h    becomes    files/app/kernels/common.h
//   -Ikernels                becomes    the include folders files/app and files/app/kernels

#include "capture/record/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "support/option_words.h"

namespace clsan::capture {
namespace {

namespace fs = std::filesystem;

using FilesByPath = std::map<std::string, std::string>;

std::string mirrored(const fs::path& absolute) {
  std::string path = fs::path{"files"} / absolute.lexically_normal().relative_path();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

/// Redirects the includes that name a file by its absolute path. Lines keep their numbers.
std::string redirected(std::string text, const FilesByPath& files) {
  for (const auto& [path, contents] : files) {
    const std::string target = mirrored(path);
    for (size_t at = 0; (at = text.find(path, at + 1)) != std::string::npos;) {
      const bool is_whole_name = (text[at - 1] == '"' || text[at - 1] == '<') &&
                                 text.find_first_of("\">\\", at + path.size()) == at + path.size();
      if (is_whole_name) text.replace(at, path.size(), target);
    }
  }
  return text;
}

void split_options(const compiler::Unit& from, Unit& to) {
  const fs::path directory = from.directory;
  const std::vector<OptionWord> words = option_words(from.options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_next = word + 1 != words.end();
    if (word->text.starts_with("-I")) {
      const std::string folder = word->text.size() > 2 || !has_next ? word->text.substr(2) : (++word)->text;
      if (!from.files.empty()) to.include_folders.push_back(mirrored(directory / folder));
    } else if (word->text == "-include" && has_next) {
      const std::string& name = (++word)->text;
      to.forced_includes.push_back(fs::path{name}.is_relative() &&
                                           !from.files.contains((directory / name).lexically_normal())
                                       ? name
                                       : mirrored(directory / name));
    } else {
      to.options.append(to.options.empty() ? "" : " ").append(word->as_written);
    }
  }
  to.options = redirected(to.options, from.files);
  if (from.files.empty()) return;
  to.include_folders.insert(to.include_folders.begin(), mirrored(directory));
  to.include_folders.emplace_back(".");
}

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
  Program program;
  FilesByPath stored;
  for (const compiler::Unit& from : request.units) {
    Unit& unit = program.units.emplace_back(Unit{.is_il = from.is_il});
    const std::string stem = request.units.size() > 1 ? fmt::format("source{}", program.units.size()) : "source";
    unit.source = from.is_il ? StoredFile{stem + ".spv", from.source}
                             : StoredFile{stem + ".cl", redirected(from.source, from.files)};
    for (const auto& [name, text] : from.headers) {
      const std::string path = fmt::format("{}-header{}.h", stem, unit.headers.size() + 1);
      unit.headers.push_back({name, {path, redirected(text, from.files)}});
    }
    for (const auto& [id, bytes] : from.specialisations) unit.specialisations.push_back({id, {bytes}});
    for (const auto& [path, text] : from.files) stored.try_emplace(mirrored(path), redirected(text, from.files));
    split_options(from, unit);
    drop_or_keep_empty_folders(unit, from.files, stored);
  }
  for (auto& [path, text] : stored) program.included_files.push_back({path, std::move(text)});
  if (!request.links.empty()) program.link_options = request.links.back().options;
  return program;
}

}  // namespace clsan::capture
