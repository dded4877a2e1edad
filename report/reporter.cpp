#include "report/reporter.h"

#include <atomic>
#include <cstdlib>
#include <exception>

#include "config/session.h"
#include "report/duplicates.h"
#include "report/filter.h"
#include "report/json.h"
#include "report/log.h"
#include "report/suppressions.h"
#include "report/symbols/symbolizer.h"
#include "report/text.h"
#include "support/process_wide.h"
#include "support/text.h"

namespace clsan::report {
namespace {

// These are read without the lock.
std::atomic<Totals (*)()> totals_source;
std::atomic<bool> has_failed;
std::atomic<bool> every_stack;
constinit thread_local std::uint64_t last_submission_of_thread = 0;

class Reporter {
 public:
  void start(const config::Options& options) {
    suppressions_ = Suppressions{options};
    every_stack = options.halt_on_error || suppressions_.name_a_library();
    if (const auto file = open(options.log_file, LogFormat::text)) {
      text_ = Log{file, standard_error_};
      text_output_ = file;
    }
    if (const auto file = open(options.json, LogFormat::json)) json_.emplace(file, standard_error_);
    config::make_current(options);
    config::announce(config::Milestone::layer_loaded);
  }

  bool covers(const Finding& finding) { return suppressions_.cover(finding); }

  bool suppresses(const Finding& finding) {
    if (!covers(finding)) return false;
    suppressed_.enter(finding);
    return true;
  }

  void submit(const Finding& finding) {
    // This comes first, so that the exit status is right even if the report cannot be written.
    const bool fails = finding.severity == Severity::error || config::current().strict;
    if (fails && !has_failed.exchange(true)) config::announce(config::Milestone::failed);
    if (is_to_be_written(duplicates_.enter(finding))) write(finding, backtraces(finding));
    try {
      suppressions_.write_rule_for(finding);
    } catch (const config::Error& error) {
      note(note_for(Gap::rules_not_written, {.values = {error.what()}}));
    }
  }

  void note(const Note& note) {
    if (is_to_be_written(duplicates_.enter(note))) write(note);
  }

  void progress(std::string_view text) {
    if (standard_error_->is_terminal()) standard_error_->write("clsan: " + printable(text) + "\n");
  }

  void count_fallbacks(std::uint64_t launches) { fallbacks_ += launches; }

  void summarize(const std::optional<Totals>& totals) {
    if (std::exchange(summarized_, true)) return;
    Summary summary = duplicates_.summary();
    summary.mode = config::current().mode;
    summary.totals = totals;
    summary.fallbacks = fallbacks_;
    const Summary hidden = suppressed_.summary();
    summary.suppressed = hidden.errors + hidden.warnings + hidden.unlisted;
    write(summary);
  }

  [[nodiscard]] bool has_summarized() const { return summarized_; }

  [[nodiscard]] bool has_findings() const {
    const Summary summary = duplicates_.summary();
    return summary.errors + summary.warnings > 0;
  }

  void after_fork() {
    has_failed = summarized_ = limit_mentioned_ = false;
    duplicates_ = suppressed_ = {};
    fallbacks_ = 0;
    standard_error_->after_fork();
    for (const auto& file : files_) file->after_fork();
  }

 private:
  /// Null if no such log is wanted, or it cannot be opened.
  std::shared_ptr<Output> open(const std::string& pattern, LogFormat format) {
    if (pattern.empty()) return nullptr;
    try {
      return files_.emplace_back(std::make_shared<Output>(pattern));
    } catch (const std::system_error& cause) {
      Log{standard_error_, standard_error_}.write(note_without_log(format, cause));
      return nullptr;
    }
  }

  bool is_to_be_written(Duplicates::Entry entry) {
    if (entry == Duplicates::Entry::over_limit && !std::exchange(limit_mentioned_, true)) {
      write(note_for(Gap::too_many_reports, {.values = {std::to_string(Duplicates::kLimit)}}));
    }
    return entry == Duplicates::Entry::first;
  }

  std::vector<Backtrace> backtraces(const Finding& finding) {
    std::vector<Backtrace> backtraces;
    for (const auto& [label, stack, role] : finding.stacks) {
      if (auto frames = symbolizer_.frames(stack); !frames.empty()) backtraces.push_back({label, std::move(frames)});
      if (auto frames = symbolizer_.frames(stack.recording()); !frames.empty())
        backtraces.push_back({"recorded at", std::move(frames)});
    }
    return backtraces;
  }

  template <typename... Parts>
  void write(const Parts&... parts) {
    // The text goes to a pipe more often, where it can block.
    if (json_) json_->write(to_json(parts...));
    text_.write(to_text(parts..., text_output_->is_terminal() ? terminal_colour() : Colour::off));
  }

  std::shared_ptr<Output> standard_error_ = std::make_shared<Output>();
  std::vector<std::shared_ptr<Output>> files_;
  std::shared_ptr<Output> text_output_ = standard_error_;
  Log text_{standard_error_, standard_error_};
  std::optional<Log> json_;
  Duplicates duplicates_;
  Duplicates suppressed_;
  Suppressions suppressions_;
  Symbolizer symbolizer_;
  std::uint64_t fallbacks_ = 0;
  bool summarized_ = false;
  bool limit_mentioned_ = false;
};

using TheReporter = ProcessWide<Reporter>;

[[noreturn]] void halt() {
  std::optional<Totals> totals;
  if (const auto source = totals_source.load()) totals = source();
  TheReporter::with([&](Reporter& reporter) { reporter.summarize(totals); });
  std::abort();
}

}  // namespace

void start(const config::Options& options) {
  // Fork takes locks in the reverse order of their first use. Other modules capture stacks while they hold theirs.
  Stack::capture();

  std::exception_ptr failure;
  TheReporter::with([&](Reporter& reporter) {
    try {
      reporter.start(options);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

bool needs_every_stack() noexcept { return every_stack.load(std::memory_order_relaxed); }

bool is_suppressed(const Finding& finding) noexcept {
  bool is_covered = false;
  TheReporter::with([&](Reporter& reporter) { is_covered = reporter.covers(finding); });
  return is_covered;
}

void submit(const Finding& finding) noexcept {
  last_submission_of_thread = ++submissions;
  if (is_excluded(finding)) return;
  bool suppressed = false;
  TheReporter::with([&](Reporter& reporter) {
    suppressed = reporter.suppresses(finding);
    if (!suppressed) reporter.submit(finding);
  });
  if (!suppressed && finding.severity == Severity::error && config::current().halt_on_error) halt();
}

void submit(const std::optional<Finding>& finding) noexcept {
  if (finding) submit(*finding);
}

bool has_thread_submitted_since(std::uint64_t count) noexcept { return last_submission_of_thread > count; }

void gap(Gap which, const Occurrence& occurrence) noexcept {
  const bool fails = describe(which).fails_strict && config::current().strict;
  if (fails && !has_failed.exchange(true)) config::announce(config::Milestone::failed);
  const bool is_written = !occurrence.kernel || !is_excluded(*occurrence.kernel);
  TheReporter::with([&](Reporter& reporter) {
    reporter.count_fallbacks(occurrence.launches);
    if (is_written) reporter.note(note_for(which, occurrence));
  });
}

void progress(std::string_view text) noexcept {
  TheReporter::with([&](Reporter& reporter) { reporter.progress(text); });
}

void take_totals_from(Totals (*source)()) noexcept { totals_source = source; }

void summarize(const Totals& totals) noexcept {
  TheReporter::with([&](Reporter& reporter) { reporter.summarize(totals); });
}

bool has_summarized() noexcept {
  bool has = false;
  TheReporter::with([&](Reporter& reporter) { has = reporter.has_summarized(); });
  return has;
}

bool has_findings() noexcept {
  bool has = false;
  TheReporter::with([&](Reporter& reporter) { has = reporter.has_findings(); });
  return has;
}

bool failed() noexcept { return has_failed; }

}  // namespace clsan::report
