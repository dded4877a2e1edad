#include "report/reporter.h"

#include <clsan.h>

#include <atomic>
#include <cstdlib>
#include <exception>

#include "config/paths.h"
#include "config/session.h"
#include "report/attempt.h"
#include "report/dismissal.h"
#include "report/duplicates.h"
#include "report/filter.h"
#include "report/ignore_comments.h"
#include "report/journal.h"
#include "report/json.h"
#include "report/leak_list.h"
#include "report/log.h"
#include "report/saved_source.h"
#include "report/scopes.h"
#include "report/suppressions.h"
#include "report/symbols/symbolizer.h"
#include "report/text.h"
#include "report/verdict.h"
#include "support/process_wide.h"
#include "support/text.h"

namespace clsan::report {
namespace {

// These are read without the lock.
std::atomic<Totals (*)()> totals_source;
std::atomic<void (*)(Finding&)> amender;
std::atomic<bool> every_stack;
constinit thread_local std::uint64_t last_submission_of_thread = 0;

class Reporter {
 public:
  void start(const config::Options& options) {
    suppressions_ = Suppressions{options};
    every_stack = options.halt_on_error || suppressions_.need_stacks();
    if (const auto file = open(options.log_file, LogFormat::text)) {
      text_ = Log{file, standard_error_};
      text_output_ = file;
    }
    if (const auto file = open(options.json, LogFormat::json)) json_.emplace(file, standard_error_);
    sources_folder_ = config::anchored(options.save_sources);
    if (const auto early = std::exchange(early_records_, std::nullopt)) {
      for (const std::string& record : *early) write_json(record);
    }
    config::make_current(options);
    config::announce(config::Milestone::layer_loaded);
  }

  bool covers(const Finding& finding) {
    return is_ignored(finding.kind, finding.ignored_kinds) || suppressions_.cover(finding, symbolizer_);
  }

  bool suppresses(const Finding& finding) {
    if (!covers(finding)) return false;
    suppressed_.enter(finding);
    return true;
  }

  bool expects(const Finding& finding) {
    const Scope* scope = scopes_.find(finding.scope_id);
    if (!scope || !scope->expects(finding.kind)) return false;
    if (suppressed_.enter(finding) == Duplicates::Entry::first)
      keep(CLSAN_EXPECTED, labelled(finding), backtraces(finding));
    return true;
  }

  bool would_write(const Finding& finding) {
    const Scope* scope = scopes_.find(finding.scope_id);
    return !duplicates_.has(finding) && !covers(finding) && !(scope && scope->expects(finding.kind));
  }

  void submit(const Finding& finding) {
    // This comes first, so that the exit status is right even if the report cannot be written.
    const bool fails = finding.severity == Severity::error || config::current().strict;
    const Duplicates::Entry entry = duplicates_.enter(finding);
    if (fails) fail(entry);
    if (is_to_be_written(entry)) write_finding(labelled(finding), fails);
    try {
      suppressions_.write_rule_for(finding);
    } catch (const config::Error& error) {
      note(note_for(Gap::rules_not_written, {.values = {error.what()}}));
    }
  }

  /// The logs get a note once, and the program gets it once in each scope.
  void note(const Note& note, bool fails = false) {
    const Duplicates::Entry in_scope = kept_notes_.enter(note, current_scope());
    if (fails) fail(in_scope);
    if (is_to_be_written(duplicates_.enter(note))) write_or_hold(note);
    if (in_scope == Duplicates::Entry::first) keep(CLSAN_NOTE | (fails ? CLSAN_FAILURE : 0), note);
  }

  /// For the report that is about to be kept. A repeat has had its say.
  void fail(Duplicates::Entry entry) {
    if (entry == Duplicates::Entry::repeat) return;
    verdict_.fail(entry == Duplicates::Entry::first ? std::optional{journal_.count(CLSAN_ANY)} : std::nullopt);
  }

  void fail_for_good() { verdict_.fail(std::nullopt); }

  bool dismiss(std::size_t number) {
    verdict_.dismiss(number);
    if (held_) held_->erase(number);
    return journal_.flags_of(number) != 0;
  }

  void hold_text(int descriptor) {
    standard_error_->move_to(descriptor);
    if (!held_ && !summarized_) held_.emplace();
  }

  Scopes& scopes() { return scopes_; }
  [[nodiscard]] const Journal& journal() const { return journal_; }

  bool end_scope() {
    if (!scopes_.innermost()) return false;
    const auto [scope, forgotten] = scopes_.end();
    if (forgotten) {
      for (Duplicates* seen : {&duplicates_, &suppressed_, &kept_notes_}) seen->forget(*forgotten);
    }
    write_json(to_json(scope));
    return true;
  }

  void progress(std::string_view text) {
    if (standard_error_->is_terminal()) standard_error_->write("clsan: " + printable(text) + "\n");
  }

  void count_fallbacks(std::uint64_t launches) { fallbacks_ += launches; }

  void summarize(const std::optional<Totals>& totals) {
    if (std::exchange(summarized_, true)) return;
    if (const auto held = std::exchange(held_, std::nullopt)) {
      for (const auto& [number, text] : *held) text_.write(text);
    }
    Summary summary = duplicates_.summary();
    summary.mode = config::current().mode;
    summary.totals = totals;
    summary.fallbacks = fallbacks_;
    const Summary hidden = suppressed_.summary();
    summary.suppressed = hidden.errors + hidden.warnings + hidden.unlisted;
    if (const std::string leaks = std::exchange(leaks_, {}).to_text(colour()); !leaks.empty()) text_.write(leaks);
    write(summary);
  }

  [[nodiscard]] bool has_summarized() const { return summarized_; }

  [[nodiscard]] bool has_findings() const {
    const Summary summary = duplicates_.summary();
    return summary.errors + summary.warnings > 0;
  }

  void after_fork() {
    verdict_.after_fork();
    held_.reset();
    summarized_ = limit_mentioned_ = false;
    duplicates_ = suppressed_ = kept_notes_ = {};
    if (early_records_) early_records_->clear();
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
    if (auto frames = symbolizer_.frames(finding.program_created_at); !frames.empty()) {
      backtraces.push_back({.label = "program created at", .frames = std::move(frames), .is_of_program = true});
    }
    for (const auto& [label, stack, role] : finding.stacks) {
      if (auto frames = symbolizer_.frames(stack); !frames.empty()) backtraces.push_back({label, std::move(frames)});
      if (auto frames = symbolizer_.frames(stack.recording()); !frames.empty())
        backtraces.push_back({"recorded at", std::move(frames)});
    }
    return backtraces;
  }

  void save_sources_of(Finding& finding) {
    if (sources_folder_.empty()) return;
    try {
      save_sources(finding, config::expand_path(sources_folder_));
    } catch (const std::runtime_error& cause) {
      const auto* refusal = dynamic_cast<const std::system_error*>(&cause);
      note(note_for(Gap::sources_not_saved,
                    {.values = {sources_folder_, refusal ? refusal->code().message() : cause.what()}}));
    }
  }

  void write_finding(Finding finding, bool fails) {
    save_sources_of(finding);
    const std::vector<Backtrace> stacks = backtraces(finding);
    if (finding.leaked) {
      write_json(to_json(finding, stacks));
      leaks_.add(finding, stacks);
    } else if (finding.kind == Kind::hang || finding.kind == Kind::device_fault) {
      write(finding, stacks);  // After these the program may never get to show anything.
    } else {
      write_or_hold(finding, stacks);
    }
    keep((finding.severity == Severity::error ? CLSAN_ERROR : CLSAN_WARNING) | (fails ? CLSAN_FAILURE : 0), finding,
         stacks);
  }

  [[nodiscard]] Colour colour() const { return text_output_->is_terminal() ? terminal_colour() : Colour::off; }

  [[nodiscard]] Finding labelled(Finding finding) const {
    if (const Scope* scope = scopes_.find(finding.scope_id)) finding.scope = scope->label;
    return finding;
  }

  template <typename... Parts>
  void keep(int flags, const Parts&... parts) {
    journal_.add(flags, {to_text(parts...), to_json(parts...)});
  }

  void write_json(const std::string& record) {
    constexpr std::size_t kMostEarlyRecords = 100'000;
    if (json_) json_->write(record);
    if (early_records_ && early_records_->size() < kMostEarlyRecords) early_records_->push_back(record);
  }

  template <typename... Parts>
  void write(const Parts&... parts) {
    // The text goes to a pipe more often, where it can block.
    write_json(to_json(parts...));
    text_.write(to_text(parts..., colour()));
  }

  /// For the report that is about to be kept.
  template <typename... Parts>
  void write_or_hold(const Parts&... parts) {
    if (!held_ || text_output_ != standard_error_) return write(parts...);
    write_json(to_json(parts...));
    (*held_)[journal_.count(CLSAN_ANY)] += to_text(parts...);
  }

  std::shared_ptr<Output> standard_error_ = std::make_shared<Output>();
  std::vector<std::shared_ptr<Output>> files_;
  std::shared_ptr<Output> text_output_ = standard_error_;
  Log text_{standard_error_, standard_error_};
  std::optional<Log> json_;
  Duplicates duplicates_;
  Duplicates suppressed_;
  Duplicates kept_notes_;
  Scopes scopes_;
  Journal journal_;
  Verdict verdict_;
  std::optional<std::map<std::size_t, std::string>> held_;  ///< By number in the journal, after hold_text().
  /// For the JSON log, until start() has opened it. A program may use scopes before it uses OpenCL.
  std::optional<std::vector<std::string>> early_records_{std::in_place};
  Suppressions suppressions_;
  Symbolizer symbolizer_;
  LeakList leaks_;  ///< Their text waits for the summary, which follows them at once.
  std::string sources_folder_;
  std::uint64_t fallbacks_ = 0;
  bool summarized_ = false;
  bool limit_mentioned_ = false;
};

using TheReporter = ProcessWide<Reporter>;

/// Nothing if the finding is to stay as it is.
std::optional<Finding> amended(const Finding& finding) noexcept {
  const auto amend = amender.load();
  std::optional<Finding> copy;
  if (!amend) return copy;
  TheReporter::with([&](Reporter& reporter) {
    if (reporter.would_write(finding)) copy = finding;
  });
  if (copy) attempt([&] { amend(*copy); });
  return copy;
}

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
  const std::optional<Finding> longer = amended(finding);
  bool suppressed = false;
  TheReporter::with([&](Reporter& reporter) {
    suppressed = reporter.suppresses(finding) || reporter.expects(finding);
    if (!suppressed) reporter.submit(longer ? *longer : finding);
  });
  if (!suppressed && finding.severity == Severity::error && config::current().halt_on_error) halt();
}

void submit(const std::optional<Finding>& finding) noexcept {
  if (finding) submit(*finding);
}

void amend_new_findings_by(void (*amend)(Finding& finding)) noexcept { amender = amend; }

bool has_thread_submitted_since(std::uint64_t count) noexcept { return last_submission_of_thread > count; }

void gap(Gap which, const Occurrence& occurrence) noexcept {
  bool fails = describe(which).fails_strict && config::current().strict;
  if (fails) {
    TheReporter::with([&](Reporter& reporter) {
      const Scope* scope = reporter.scopes().innermost();
      fails = !scope || !scope->expected.all();
    });
  }
  const bool is_written = !occurrence.kernel || !is_excluded(*occurrence.kernel);
  TheReporter::with([&](Reporter& reporter) {
    reporter.count_fallbacks(occurrence.launches);
    if (is_written) reporter.note(note_for(which, occurrence), fails);
    if (!is_written && fails) reporter.fail_for_good();
  });
}

ScopeId begin_scope(std::string_view name) noexcept {
  ScopeId id = 0;
  TheReporter::with([&](Reporter& reporter) { id = reporter.scopes().begin(name).id; });
  return id;
}

bool end_scope() noexcept {
  bool was_open = false;
  TheReporter::with([&](Reporter& reporter) { was_open = reporter.end_scope(); });
  return was_open;
}

bool expect(std::optional<Kind> kind) noexcept {
  bool is_open = false;
  TheReporter::with([&](Reporter& reporter) {
    Scope* scope = reporter.scopes().innermost();
    is_open = scope != nullptr;
    if (scope) kind ? scope->expected.set(static_cast<std::size_t>(*kind)) : scope->expected.set();
  });
  return is_open;
}

void read_journal(const std::function<void(const Journal&)>& read) noexcept {
  TheReporter::with([&](Reporter& reporter) { read(reporter.journal()); });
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

bool failed() noexcept { return Verdict::has_failed(); }

bool dismiss(std::size_t number) noexcept {
  bool exists = false;
  TheReporter::with([&](Reporter& reporter) { exists = reporter.dismiss(number); });
  return exists;
}

void hold_text(int descriptor) noexcept {
  TheReporter::with([&](Reporter& reporter) { reporter.hold_text(descriptor); });
}

}  // namespace clsan::report
