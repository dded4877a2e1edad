// Programs call OpenCL through helpers, whose lines say little about any one fault. A helper shows in the logs as a
// function that was reached in more than one way. These two findings are shown in blur() and in sum():
//
//   run_kernel cl.h:9  <-  blur main.c:20  <-  main main.c:50
//   run_kernel cl.h:9  <-  sum  main.c:35  <-  main main.c:51
//
// One finding alone would be too, as a free function in a header is there to be shared.
#include "cli/report/place.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "report/symbols/function_name.h"

namespace clsan::cli::merge {
namespace {

using Frames = std::vector<const report::Frame*>;

/// A member function is left out, as a class may well do its own work in its header.
bool is_free_function_in_header(const report::Frame& frame) {
  constexpr auto kExtensions = std::to_array<std::string_view>({".h", ".hh", ".hpp", ".hxx"});
  return std::ranges::any_of(kExtensions, [&](std::string_view each) { return frame.file.ends_with(each); }) &&
         report::plain_name(frame.function).find("::") == std::string::npos;
}

bool is_own(const report::Frame& frame, const SourceTree& tree) { return !frame.is_library && tree.is_own(frame.file); }

/// Knows the ways in which each chain of functions was reached.
class Helpers {
 public:
  void learn(const Frames& frames) {
    const std::vector<std::string> chains = chains_of(frames);
    std::string way;
    for (std::size_t depth = frames.size(); depth-- > 1;) {
      way += fmt::format("{:?}:{} ", frames[depth]->file, frames[depth]->line);
      ways_[chains[depth - 1]].insert(way);
    }
  }

  /// There must be a frame.
  [[nodiscard]] const report::Frame& first_outside(const Frames& frames) const {
    const std::vector<std::string> chains = chains_of(frames);
    for (std::size_t depth = 0; depth + 1 < frames.size(); ++depth) {
      if (is_free_function_in_header(*frames[depth])) continue;
      if (const auto ways = ways_.find(chains[depth]); ways == ways_.end() || ways->second.size() == 1) {
        return *frames[depth];
      }
    }
    return *frames.back();
  }

 private:
  /// For each frame, the functions from the innermost up to its own.
  static std::vector<std::string> chains_of(const Frames& frames) {
    std::vector<std::string> chains;
    std::string chain;
    for (const report::Frame* frame : frames) {
      chains.push_back(chain += fmt::format("{:?}@{:?} ", report::plain_name(frame->function), frame->file));
    }
    return chains;
  }

  std::map<std::string, std::set<std::string>> ways_;
};

/// The project's own frames, or failing those all that have a file.
Frames frames_to_consider(const report::Backtrace& backtrace, const SourceTree& tree) {
  constexpr std::size_t kDeepest = 64;
  Frames own;
  Frames others;
  for (const report::Frame& frame : backtrace.frames) {
    if (!place_in_file({frame.file, frame.line}, tree)) continue;
    Frames& frames = is_own(frame, tree) ? own : others;
    if (frames.size() < kDeepest) frames.push_back(&frame);
  }
  return own.empty() ? others : own;
}

/// Those of the guilty call, unless only another stack passes through the project.
Frames frames_to_show(const MergedFinding& folded, const SourceTree& tree) {
  const auto are_own = [&](const Frames& frames) { return !frames.empty() && is_own(*frames.front(), tree); };
  const report::Backtrace* guilty = guilty_backtrace(folded);
  Frames of_guilty = guilty ? frames_to_consider(*guilty, tree) : Frames{};
  if (are_own(of_guilty)) return of_guilty;
  for (const report::Backtrace& backtrace : folded.backtraces) {
    if (Frames frames = frames_to_consider(backtrace, tree); are_own(frames)) return frames;
  }
  return of_guilty;
}

/// The others, such as an argument of the wrong size, are mended in the host's code.
bool happens_in_kernel(report::Kind kind) {
  using enum report::Kind;
  constexpr std::array kInKernel{oob_write,    oob_read, readonly_write, writeonly_read, misaligned_access,
                                 device_fault, hang};
  return std::ranges::count(kInKernel, kind) > 0;
}

}  // namespace

const report::Backtrace* guilty_backtrace(const LoggedFinding& logged) {
  if (logged.backtraces.empty()) return nullptr;
  // The log gives a stack no role but its label. A creation is at fault only if there is nothing else, as in a leak.
  const auto call = std::ranges::find_if(
      logged.backtraces, [](const report::Backtrace& backtrace) { return !backtrace.label.ends_with("created at"); });
  return call != logged.backtraces.end() ? &*call : &logged.backtraces.front();
}

void choose_calls(MergedReport& merged, const SourceTree& tree) {
  Helpers helpers;
  for (const MergedFinding& folded : merged.findings) {
    for (const report::Backtrace& backtrace : folded.backtraces) helpers.learn(frames_to_consider(backtrace, tree));
  }
  for (MergedFinding& folded : merged.findings) {
    const Frames frames = frames_to_show(folded, tree);
    if (frames.empty()) continue;
    const report::Frame& frame = helpers.first_outside(frames);
    folded.call = place_in_file({frame.file, frame.line}, tree);
  }
}

std::optional<report::Excerpt> place_in_file(report::Excerpt place, const SourceTree& tree) {
  if (!place.file || place.file->empty() || place.file->starts_with('<')) return std::nullopt;
  place.file = tree.relative(*place.file).value_or(*place.file);
  return place;
}

report::Excerpt place_to_show(const MergedFinding& folded, SourceTree& tree) {
  const report::Finding& finding = folded.finding;
  if (auto place = place_in_file(excerpt_of(finding), tree)) return *place;
  if (folded.call && !happens_in_kernel(finding.kind) && tree.is_own(*folded.call->file)) return *folded.call;
  if (auto place = finding.line ? std::nullopt : tree.find({}, finding.kernel)) return *place;
  if (folded.call) return *folded.call;
  // GitHub refuses a whole SARIF file if one result has no file.
  const std::filesystem::path log = std::filesystem::absolute(folded.log);
  return {tree.relative(log).value_or(log), folded.log_line};
}

}  // namespace clsan::cli::merge
