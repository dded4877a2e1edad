#include "report/suppressions.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "config/paths.h"
#include "report/kinds.h"
#include "report/symbols/frame.h"
#include "report/symbols/function_name.h"
#include "report/symbols/module.h"
#include "support/text.h"

namespace clsan::report {
namespace {

/// The call that is at fault. A library that only created the buffer is not to blame for what a kernel does to it.
Stack guilty_stack(const Finding& finding) {
  const auto launch = std::ranges::find(finding.stacks, LabelledStack::Role::enqueue, &LabelledStack::role);
  if (launch != finding.stacks.end()) return launch->stack;
  return finding.stacks.empty() ? Stack{} : finding.stacks.front().stack;
}

/// libfoo.so for libfoo.so.1.2.
std::string without_version(std::string_view path) {
  const std::size_t suffix = path.rfind(".so.");
  const bool has_version = suffix != std::string::npos && path.find('/', suffix) == std::string::npos;
  return std::string{has_version ? path.substr(0, suffix + 3) : path};
}

/// The paths of the libraries, executable and scripts that made the call, innermost first.
std::vector<std::string> callers_in(Stack stack) {
  std::vector<std::string> paths;
  for (const Module* module : stack.modules()) {
    if (module && !is_clsan_or_loader(*module) && !is_python_binding(*module)) paths.push_back(module->path);
  }
  for (const ScriptFrame& frame : stack.script()) paths.push_back(frame.file);
  return paths;
}

bool names_library(const std::string& glob, const std::string& path) {
  const std::string name{glob.find('/') == std::string::npos ? base_name(path) : path};
  return glob_matches(glob, name) || glob_matches(glob, without_version(name));
}

/// A glob matches the whole path, or its last parts.
bool names_file(const std::string& glob, const std::string& file) {
  if (file.empty()) return false;
  if (glob.find('/') == std::string::npos) return glob_matches(glob, std::string{base_name(file)});
  const std::string path = std::filesystem::path(file).lexically_normal();
  const std::string tail = glob.starts_with("./") ? glob.substr(2) : glob;
  return glob_matches(glob, file) || glob_matches(tail, path) || glob_matches("*/" + tail, path);
}

bool names_function(const std::string& glob, const std::string& function) {
  if (function.empty()) return false;
  const std::string name = plain_name(function);
  return glob_matches(glob, function) || glob_matches(glob, name) || glob_matches("*::" + glob, name);
}

/// The file, the function and the line must all be those of one frame.
bool names_one_of(const Rule& rule, const std::vector<Frame>& frames) {
  return std::ranges::any_of(frames, [&](const Frame& frame) {
    return (rule.file.empty() || names_file(rule.file, frame.file)) &&
           (rule.function.empty() || names_function(rule.function, frame.function)) &&
           (rule.line.empty() || line_matches(rule.line, frame.line));
  });
}

/// The kernel counts as the caller of the function that holds the fault.
std::vector<Frame> frames_in_kernel(const Finding& finding) {
  std::vector<Frame> frames{
      {finding.function.value_or(finding.kernel.value_or("")), finding.file.value_or(""), finding.line.value_or(0)},
      {finding.kernel.value_or("")}};
  if (const auto& other = finding.other)
    frames.push_back({other->function.value_or(""), other->file.value_or(""), other->line.value_or(0)});
  return frames;
}

/// A line by itself is one of the kernel's, since some frame of the host could have that number by chance.
bool may_name_host_code(const Rule& rule) {
  return (!rule.file.empty() || !rule.function.empty()) && rule.file != "<source>" && !rule.file.ends_with(".cl");
}

bool matches_place(const Rule& rule, const Finding& finding, Symbolizer& symbolizer) {
  return names_one_of(rule, frames_in_kernel(finding)) ||
         (may_name_host_code(rule) && names_one_of(rule, symbolizer.frames(guilty_stack(finding))));
}

bool matches(const Rule& rule, const Finding& finding, const std::vector<std::string>& callers) {
  const auto fits = [](const std::string& glob, const std::optional<std::string>& name) {
    return glob.empty() || (name && glob_matches(glob, *name));
  };
  return fits(rule.kind, std::string{describe(finding.kind).id}) && fits(rule.kernel, finding.kernel) &&
         (fits(rule.argument, finding.arg_name) ||
          (finding.arg_index && glob_matches(rule.argument, std::to_string(*finding.arg_index)))) &&
         (rule.library.empty() ||
          std::ranges::any_of(callers, [&](const std::string& path) { return names_library(rule.library, path); }));
}

Rule rule_for(const Finding& finding) {
  Rule rule{.kind = std::string{describe(finding.kind).id}, .kernel = glob_for(finding.kernel.value_or(""))};
  if (finding.arg_index) rule.argument = std::to_string(*finding.arg_index);
  if (finding.arg_name) rule.argument = glob_for(*finding.arg_name);
  const auto callers = callers_in(guilty_stack(finding));
  if (!finding.kernel && !callers.empty()) rule.library = glob_for(without_version(base_name(callers.front())));
  return rule;
}

/// A file of rules that many processes add to.
class SharedFile {
 public:
  explicit SharedFile(std::string path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "a+e")) {
    if (!file_) fail(std::strerror(errno));
  }

  void add(const Rule& rule) {
    // Where the file system has no locks, the worst outcome is a rule written twice.
    std::ignore = TEMP_FAILURE_RETRY(flock(fileno(file_.get()), LOCK_EX));
    const std::string text = contents();
    if (std::ranges::count(parse_rules(text, path_), rule) > 0) return;
    const std::string line = fmt::format("{}{}\n", text.empty() || text.ends_with('\n') ? "" : "\n", to_line(rule));
    if (text.size() + line.size() > kLargestRuleFile) fail("it would be too large to read");
    if (std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) fail(std::strerror(errno));
  }

  /// Refuses a file that holds something else, such as a source file named by mistake.
  void check() { parse_rules(contents(), path_); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::ignore = std::fclose(file); }
  };

  std::string contents() {
    if (!std::filesystem::is_regular_file(path_)) fail("it is not a regular file");
    std::string text(std::min<std::uintmax_t>(std::filesystem::file_size(path_), kLargestRuleFile), '\0');
    text.resize(std::max<ssize_t>(pread(fileno(file_.get()), text.data(), text.size(), 0), 0));
    return text;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw config::Error("cannot write the suppressions " + quote(path_) + ": " + reason);
  }

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace

Suppressions::Suppressions(const config::Options& options) : written_to_(config::anchored(options.write_suppressions)) {
  // This comes first, as both options may name one file that does not exist yet.
  if (!written_to_.empty()) SharedFile{config::expand_path(written_to_)}.check();
  if (!options.suppressions.empty()) rules_ = read_rules(config::expand_path(options.suppressions));
}

bool Suppressions::need_stacks() const {
  return std::ranges::any_of(rules_,
                             [](const Rule& rule) { return !rule.library.empty() || may_name_host_code(rule); });
}

bool Suppressions::cover(const Finding& finding, Symbolizer& symbolizer) {
  if (rules_.empty()) return false;
  const Stack stack = guilty_stack(finding);
  const Excerpt none;
  const Excerpt& other = finding.other ? *finding.other : none;
  const auto subject = std::tie(stack, finding.kind, finding.kernel, finding.arg_index, finding.arg_name, finding.file,
                                finding.line, finding.function, other.file, other.line, other.function);
  if (const auto known = verdicts_.find(subject); known != verdicts_.end()) return known->second;
  const auto callers = callers_in(stack);
  return verdicts_[subject] = std::ranges::any_of(rules_, [&](const Rule& rule) {
           return matches(rule, finding, callers) && matches_place(rule, finding, symbolizer);
         });
}

void Suppressions::write_rule_for(const Finding& finding) {
  if (written_to_.empty()) return;
  const auto subject =
      std::tuple{guilty_stack(finding), finding.kind, finding.kernel, finding.arg_index, finding.arg_name};
  if (written_.insert(subject).second) SharedFile{config::expand_path(written_to_)}.add(rule_for(finding));
}

void check_suppressions(config::Options options) {
  for (std::string* pattern : {&options.suppressions, &options.write_suppressions}) {
    if (config::is_per_process(*pattern) || !config::can_expand(*pattern)) pattern->clear();
  }
  std::ignore = Suppressions{options};
}

}  // namespace clsan::report
