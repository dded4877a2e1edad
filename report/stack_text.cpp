#include "report/stack_text.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "report/style.h"
#include "report/symbols/module.h"
#include "report/symbols/ownership.h"

namespace clsan::report {
namespace {

constexpr std::size_t kShownFrames = 6;
constexpr std::size_t kShownBriefly = 2;
constexpr std::size_t kShownInLibrary = 3;
constexpr std::size_t kMaxFunctionSize = 100;

/// Jupyter compiles a cell as "/tmp/ipykernel_PID/HASH.py", and IPython as "<ipython-input-NUMBER-HASH>".
std::string file_name(std::string_view path) {
  constexpr std::string_view kInput = "<ipython-input-";
  const std::string_view name = base_name(path);
  if (name.starts_with(kInput)) {
    const std::string_view rest = name.substr(kInput.size());
    return fmt::format("<cell {}>", rest.substr(0, rest.find('-')));
  }
  const std::string_view folder = path.substr(0, path.rfind('/'));
  const bool is_hash = name.ends_with(".py") && name.find_first_not_of("0123456789") == name.size() - 3;
  return std::string{is_hash && base_name(folder).starts_with("ipykernel_") ? "<cell>" : name};
}

std::string place(const Frame& frame) {
  if (!frame.file.empty() && frame.line != 0) return fmt::format("{}:{}", file_name(frame.file), frame.line);
  if (frame.module.empty()) return fmt::format("{:#x}", frame.address);
  return fmt::format("{}+{:#x}", base_name(frame.module), frame.address);
}

std::string call(const Frame& frame) {
  if (frame.function.empty()) return place(frame);
  // Names of template instances run to thousands of characters. The JSON log has them whole.
  const std::string name =
      frame.function.size() > kMaxFunctionSize ? without_arguments(frame.function) : frame.function;
  return fmt::format("{}{}  {}", name.substr(0, kMaxFunctionSize), name.size() > kMaxFunctionSize ? "..." : "",
                     place(frame));
}

/// Of a library's frames, the innermost say what was done, and the outermost is what the user called.
std::vector<std::string> calls_in_library(std::span<const Frame> frames) {
  const bool is_cut = frames.size() > kShownInLibrary + 1;
  std::vector<std::string> lines;
  for (const Frame& frame : is_cut ? frames.first(kShownInLibrary - 1) : frames) lines.push_back(call(frame));
  if (is_cut) lines.insert(lines.end(), {"...", call(frames.back())});
  return lines;
}

std::vector<std::string> calls(std::span<const Frame> frames, Depth depth) {
  const auto own = std::ranges::find(frames, false, &Frame::is_library);
  const bool has_own = own != frames.end();
  std::vector<std::string> lines;
  if (has_own && depth == Depth::full) lines = calls_in_library({frames.begin(), own});
  std::size_t room = depth == Depth::brief ? kShownBriefly : kShownFrames - std::min(lines.size(), kShownInLibrary);
  bool has_skipped = false;
  for (const Frame& frame : std::span{has_own ? own : frames.begin(), frames.end()}) {
    if (has_own && frame.is_library) {
      has_skipped = true;
      continue;
    }
    if (std::exchange(has_skipped, false)) lines.emplace_back("...");
    lines.push_back(call(frame));
    if (--room == 0) break;
  }
  return lines;
}

}  // namespace

void add_backtraces(std::string& text, std::span<const Backtrace> backtraces, Depth depth) {
  std::size_t width = 0;
  for (const Backtrace& backtrace : backtraces) width = std::max(width, backtrace.label.size());
  for (const Backtrace& backtrace : backtraces) {
    std::string_view label = backtrace.label;
    for (const std::string& line : calls(backtrace.frames, backtrace.is_of_program ? Depth::brief : depth)) {
      add_line(text, "  {:{}}  {}", std::exchange(label, ""), width, line);
    }
  }
}

}  // namespace clsan::report
