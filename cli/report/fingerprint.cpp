#include "cli/report/fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "report/symbols/function_name.h"
#include "report/symbols/module.h"

namespace clsan::cli::merge {
namespace {

std::string without_blanks(std::string_view code) {
  std::string text(code);
  std::erase_if(text, [](unsigned char byte) { return std::isspace(byte) != 0; });
  return text;
}

/// The line's code, and how far into it the fault lies.
std::string code_at(const report::Excerpt& place) {
  const std::string_view line = place.source_line;
  const std::size_t start = std::max(place.column.value_or(1), 1U) - 1;
  return fmt::format("{:?}+{}", without_blanks(line.substr(0, line.find("//", start))),
                     without_blanks(line.substr(0, start)).size());
}

std::string call_path(std::span<const report::Frame> frames) {
  std::string path;
  for (const report::Frame& frame : frames) {
    const std::string_view file = report::base_name(frame.file.empty() ? frame.module : frame.file);
    // A library's version follows its name.
    path += fmt::format(" {:?}@{:?}", report::plain_name(frame.function), file.substr(0, file.find(".so.")));
  }
  return path;
}

/// The first OpenCL function that a message names. No field of the log has it.
std::string_view api_function_in(std::string_view message) {
  const auto is_letter = [](unsigned char byte) { return std::isalnum(byte) != 0; };
  while (!message.empty()) {
    const std::string_view word(message.begin(), std::ranges::find_if_not(message, is_letter));
    if (word.size() > 2 && word.starts_with("cl") && std::isupper(static_cast<unsigned char>(word[2])) != 0)
      return word;
    message.remove_prefix(std::min(word.size() + 1, message.size()));
  }
  return {};
}

/// A deep library's frames would crowd out the user's, and they change with its version.
std::vector<report::Frame> telling_frames(std::vector<report::Frame> frames, LibraryFrames library_frames) {
  if (library_frames == LibraryFrames::skip && !std::ranges::all_of(frames, &report::Frame::is_library))
    std::erase_if(frames, [](const report::Frame& frame) { return frame.is_library; });
  // Releases differ in how many of the outer frames they keep.
  constexpr std::size_t kInnermost = 8;
  frames.resize(std::min(frames.size(), kInnermost));
  return frames;
}

/// The label tells a leaked buffer from a queue that the same function leaks. It may hold a launch's number.
std::string host_call(const LoggedFinding& logged, LibraryFrames library_frames) {
  std::string text(api_function_in(logged.finding.message));
  if (logged.backtraces.empty()) return text;
  std::string label = logged.backtraces.front().label;
  std::erase_if(label, [](unsigned char byte) { return std::isdigit(byte) != 0; });
  return fmt::format("{} {:?}{}", text, label,
                     call_path(telling_frames(logged.backtraces.front().frames, library_frames)));
}

}  // namespace

std::string stable_key(const LoggedFinding& logged, LibraryFrames library_frames) {
  const report::Finding& finding = logged.finding;
  // The name outlasts a new parameter before it.
  const std::string argument = finding.arg_name.value_or(finding.arg_index ? std::to_string(*finding.arg_index) : "");
  const std::string fault = fmt::format("{:?} {} {:?} {:?} {} ", logged.kind, static_cast<int>(finding.severity),
                                        finding.kernel.value_or(""), argument, finding.offset.value_or(0) < 0);
  if (!finding.line) return fault + host_call(logged, library_frames);
  // Either access of a race may be the one that was seen second.
  const std::string own = code_at(excerpt_of(finding));
  const std::string other = finding.other ? code_at(*finding.other) : "";
  return fault + std::min(own, other) + ' ' + std::max(own, other);
}

std::string call_paths(const LoggedFinding& logged) {
  std::string paths = logged.finding.scope.value_or("");
  for (const report::Backtrace& backtrace : logged.backtraces) paths += call_path(backtrace.frames) + ';';
  return paths;
}

std::vector<std::uint32_t> line_numbers(const LoggedFinding& logged) {
  const report::Finding& finding = logged.finding;
  std::vector<std::uint32_t> lines{finding.line.value_or(0), finding.other ? finding.other->line.value_or(0) : 0};
  for (const report::Backtrace& backtrace : logged.backtraces) {
    for (const report::Frame& frame : backtrace.frames) lines.push_back(frame.line);
  }
  return lines;
}

void add_fingerprints(MergedReport& merged) {
  // The numbers follow the source, since the order of a log depends on which process was first.
  using Order = std::pair<std::vector<std::uint32_t>, std::string>;
  std::map<std::string, std::multimap<Order, MergedFinding*>> by_key;
  for (MergedFinding& folded : merged.findings) {
    by_key[stable_key(folded)].emplace(Order{line_numbers(folded), call_paths(folded)}, &folded);
  }
  for (const auto& [key, findings] : by_key) {
    const std::uint64_t hash = XXH3_64bits(key.data(), key.size());
    std::size_t number = 0;
    for (const auto& [order, folded] : findings) folded->fingerprint = fmt::format("{:016x}:{}", hash, ++number);
  }
}

}  // namespace clsan::cli::merge
