#include "cli/report/source_tree.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>
#include <span>
#include <utility>

#include "support/text.h"

namespace clsan::cli::merge {
namespace {

namespace fs = std::filesystem;

using Lines = std::span<const std::string>;

std::vector<std::string> lines_of(const fs::path& file) {
  std::vector<std::string> lines;
  std::ifstream input(file);
  for (std::string line; std::getline(input, line);) {
    if (lines.empty() && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.ends_with('\r')) line.pop_back();
    const bool is_ascii = std::ranges::all_of(line, [](unsigned char byte) { return byte < 0x80; });
    lines.push_back(is_ascii ? std::move(line) : as_logged(line));
  }
  return lines;
}

std::vector<fs::path> kernel_paths(const fs::path& root) {
  std::vector<fs::path> paths;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, unreadable), end;
       entry != end; entry.increment(unreadable)) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) entry.disable_recursion_pending();
    const bool is_kernel = path.extension() == ".cl" || path.extension() == ".clh" || path.extension() == ".ocl";
    if (is_kernel && entry->is_regular_file(unreadable)) paths.push_back(path);
  }
  return paths;
}

bool is_in_build_tree(const fs::path& file, const fs::path& root) {
  std::error_code unreadable;
  for (fs::path folder = file.parent_path(); folder != root && folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / "CMakeCache.txt", unreadable) || fs::exists(folder / "build.ninja", unreadable))
      return true;
  }
  return false;
}

std::string_view without_end_blanks(std::string_view text) { return text.substr(0, text.find_last_not_of(" \t") + 1); }

/// The line of "void NAME(", from 1, or 0.
std::size_t definition_line(Lines lines, const std::string& kernel) {
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = lines[index];
    for (std::size_t at = line.find(kernel); at != std::string_view::npos; at = line.find(kernel, at + 1)) {
      std::string_view before = without_end_blanks(line.substr(0, at));
      if (before.empty() && index > 0) before = without_end_blanks(lines[index - 1]);
      const std::size_t next = line.find_first_not_of(" \t", at + kernel.size());
      const bool starts_word = at == 0 || std::isspace(static_cast<unsigned char>(line[at - 1])) != 0;
      const bool opens = next == std::string_view::npos || line[next] == '(';
      if (starts_word && opens && (before.ends_with("void") || before.ends_with("))"))) return index + 1;
    }
  }
  return 0;
}

/// The program may have put text before the file's, which shifts the lines. 0 if the file lacks the line.
std::size_t matching_line(Lines lines, const report::Excerpt& place, std::size_t definition) {
  const std::size_t logged = *place.line;
  const bool could_be_there = logged >= 1 && logged <= lines.size();
  if (place.source_line.empty()) return could_be_there && definition != 0 ? logged : 0;
  if (could_be_there && logged >= definition && lines[logged - 1] == place.source_line) return logged;
  const auto in_kernel = lines.subspan(definition == 0 ? 0 : definition - 1);
  auto found = std::ranges::find(in_kernel, place.source_line);
  if (found != in_kernel.end()) return &*found - lines.data() + 1;
  found = std::ranges::find(lines, place.source_line);
  return found != lines.end() ? &*found - lines.data() + 1 : 0;
}

bool is_named(const report::Excerpt& place) { return place.file && !place.file->starts_with('<'); }

/// The place in the file that save-sources wrote, which serves when the project has no file with that source.
std::optional<report::Excerpt> saved_copy(report::Excerpt place, const SourceTree& tree) {
  const std::string saved = std::exchange(place.surroundings.saved_file, {});
  if (saved.empty()) return std::nullopt;
  place.file = tree.relative(saved).value_or(saved);
  place.line = place.surroundings.line_in_text;
  return place;
}

}  // namespace

SourceTree::SourceTree(const fs::path& root) : root_(fs::canonical(root)) {}

std::optional<std::string> SourceTree::relative(const fs::path& file) const {
  const auto [entry, is_new] = relative_paths_.try_emplace(file);
  if (!is_new) return entry->second;
  std::error_code missing;
  const fs::path path = fs::canonical(root_ / file, missing).lexically_relative(root_);
  if (missing || path.empty() || *path.begin() == ".." || !fs::is_regular_file(root_ / path, missing)) return {};
  return entry->second = path.string();
}

bool SourceTree::is_own(const std::string& file) const {
  const auto path = relative(file);
  const auto holds_packages = [](const fs::path& part) { return part == "site-packages" || part == "dist-packages"; };
  return path && std::ranges::none_of(fs::path(*path), holds_packages) && !is_in_build_tree(root_ / *path, root_);
}

const std::vector<SourceTree::File>& SourceTree::kernel_files() {
  if (kernel_files_) return *kernel_files_;
  // Builds copy kernels beside their programs. Of equal files, the original is the one to show.
  std::map<std::vector<std::string>, std::tuple<bool, std::ptrdiff_t, fs::path>> originals;
  for (const fs::path& path : kernel_paths(root_)) {
    const std::tuple rank{is_in_build_tree(path, root_), std::distance(path.begin(), path.end()), path};
    auto& best = originals.try_emplace(lines_of(path), rank).first->second;
    best = std::min(best, rank);
  }
  kernel_files_.emplace();
  for (const auto& [lines, rank] : originals) {
    kernel_files_->push_back({std::get<fs::path>(rank).lexically_relative(root_), lines});
  }
  return *kernel_files_;
}

std::optional<report::Excerpt> SourceTree::find(report::Excerpt place, const std::optional<std::string>& kernel) {
  if (const auto path = is_named(place) ? relative(*place.file) : std::nullopt) {
    place.file = path;
    return place;
  }
  if (!kernel && place.source_line.empty()) return std::nullopt;

  // Ranked by whether the file defines the kernel, then by whether the line is where the log has it.
  std::map<std::pair<bool, bool>, std::vector<std::pair<const File*, std::size_t>>> matches;
  bool kernel_has_file = false;
  for (const File& file : kernel_files()) {
    const std::size_t definition = kernel ? definition_line(file.lines, *kernel) : 0;
    kernel_has_file |= definition != 0;
    if (is_named(place) && fs::path(file.path).filename() != fs::path(*place.file).filename()) continue;
    if (const std::size_t line = place.line ? matching_line(file.lines, place, definition) : definition) {
      matches[{definition != 0, line == place.line}].emplace_back(&file, line);
    }
  }
  // A kernel that is a string in the host's code may share a line with some unrelated file.
  const bool unrelated = kernel && !kernel_has_file && !is_named(place);
  if (unrelated || matches.empty() || matches.rbegin()->second.size() > 1) return std::nullopt;
  const auto [file, line] = matches.rbegin()->second.front();
  place.file = file->path;
  place.line = line;
  return place;
}

void SourceTree::locate(report::Finding& finding) {
  const auto best = [&](const report::Excerpt& logged) {
    const auto place = find(logged, finding.kernel);
    return place ? place : saved_copy(logged, *this);
  };
  if (const auto place = finding.line ? best(excerpt_of(finding)) : std::nullopt) {
    finding.file = place->file;
    finding.line = place->line;
    finding.surroundings = place->surroundings;
  }
  if (const auto place = finding.other ? best(*finding.other) : std::nullopt) finding.other = place;
}

}  // namespace clsan::cli::merge
