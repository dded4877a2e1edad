#include "report/reporter.h"

#include <clsan.h>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <type_traits>

#include "config/paths.h"
#include "config/session.h"
#include "report/attempt.h"
#include "report/dismissal.h"
#include "report/duplicates.h"
#include "report/filter.h"
#include "report/ignore_comments.h"
#include "report/journal.h"
#include "report/json.h"
#include "report/saved_source.h"
#include "report/scopes.h"
#include "report/sinks.h"
#include "report/suppressions.h"
#include "report/symbols/symbolizer.h"
#include "report/text.h"
#include "report/verdict.h"
#include "support/process_wide.h"

namespace clsan::report {
namespace {

// These are read without the lock.
std::atomic<Totals (*)()> totals_source;
std::atomic<void (*)(Finding&)> amender;
std::atomic<bool> every_stack;
constinit thread_local std::uint64_t last_submission_of_thread = 0;

/// Decides what becomes of each finding and note: whether it is suppressed, expected or a repeat, and whether it fails
/// the run. The rest go to the sinks and to the journal.
class Reporter {
 public:
  void start(const config::Options& options) {
    suppressions_ = Suppressions{options};
    every_stack = options.halt_on_error || suppressions_.need_stacks();
    sinks_.open(options);
    sources_folder_ = config::anchored(options.save_sources);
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
    if (is_to_be_written(duplicates_.enter(note))) sinks_.write(note, next_number());
    if (in_scope == Duplicates::Entry::first) keep(CLSAN_NOTE | (fails ? CLSAN_FAILURE : 0), note);
  }

  void fail_for_good() { verdict_.fail(std::nullopt); }

  bool dismiss(std::size_t number) {
    verdict_.dismiss(number);
    sinks_.drop_held_text(number);
    return journal_.flags_of(number) != 0;
  }

  void hold_text(int descriptor) {
    sinks_.move_standard_error_to(descriptor);
    if (!summarized_) sinks_.hold_text();
  }

  Scopes& scopes() { return scopes_; }
  [[nodiscard]] const Journal& journal() const { return journal_; }

  bool end_scope() {
    if (!scopes_.innermost()) return false;
    const auto [scope, forgotten] = scopes_.end();
    if (forgotten) {
      for (Duplicates* seen : {&duplicates_, &suppressed_, &kept_notes_}) seen->forget(*forgotten);
    }
    sinks_.write(scope);
    return true;
  }

  void progress(std::string_view text) { sinks_.write_progress(text); }

  void count_fallbacks(std::uint64_t launches) { fallbacks_ += launches; }

  void summarize(const std::optional<Totals>& totals) {
    if (std::exchange(summarized_, true)) return;
    Summary summary = duplicates_.summary();
    summary.mode = config::current().mode;
    summary.totals = totals;
    summary.fallbacks = fallbacks_;
    const Summary hidden = suppressed_.summary();
    summary.suppressed = hidden.errors + hidden.warnings + hidden.unlisted;
    sinks_.write(summary);
  }

  [[nodiscard]] bool has_summarized() const { return summarized_; }

  [[nodiscard]] bool has_findings() const {
    const Summary summary = duplicates_.summary();
    return summary.errors + summary.warnings > 0;
  }

  void after_fork() {
    verdict_.after_fork();
    sinks_.after_fork();
    summarized_ = limit_mentioned_ = false;
    duplicates_ = suppressed_ = kept_notes_ = {};
    fallbacks_ = 0;
  }

 private:
  [[nodiscard]] std::size_t next_number() const { return journal_.count(CLSAN_ANY); }

  /// For the report that is the next to be kept, so no other may come between. A repeat has had its say.
  void fail(Duplicates::Entry entry) {
    if (entry == Duplicates::Entry::repeat) return;
    verdict_.fail(entry == Duplicates::Entry::first ? std::optional{next_number()} : std::nullopt);
  }

  bool is_to_be_written(Duplicates::Entry entry) {
    if (entry == Duplicates::Entry::over_limit && !std::exchange(limit_mentioned_, true)) {
      sinks_.write(note_for(Gap::too_many_reports, {.values = {std::to_string(Duplicates::kLimit)}}), std::nullopt);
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

  /// The result says why they were not saved.
  std::optional<Note> save_sources_of(Finding& finding) const {
    try {
      if (!sources_folder_.empty()) save_sources(finding, config::expand_path(sources_folder_));
      return std::nullopt;
    } catch (const std::runtime_error& cause) {
      const auto* refusal = dynamic_cast<const std::system_error*>(&cause);
      return note_for(Gap::sources_not_saved,
                      {.values = {sources_folder_, refusal ? refusal->code().message() : cause.what()}});
    }
  }

  void write_finding(Finding finding, bool fails) {
    const std::optional<Note> not_saved = save_sources_of(finding);
    const std::vector<Backtrace> stacks = backtraces(finding);
    sinks_.write(finding, stacks, next_number());
    keep((finding.severity == Severity::error ? CLSAN_ERROR : CLSAN_WARNING) | (fails ? CLSAN_FAILURE : 0), finding,
         stacks);
    if (not_saved) note(*not_saved);
  }

  [[nodiscard]] Finding labelled(Finding finding) const {
    if (const Scope* scope = scopes_.find(finding.scope_id)) finding.scope = scope->label;
    return finding;
  }

  template <typename... Parts>
  void keep(int flags, const Parts&... parts) {
    journal_.add(flags, {to_text(parts...), to_json(parts...)});
  }

  Sinks sinks_;
  Duplicates duplicates_;
  Duplicates suppressed_;
  Duplicates kept_notes_;
  Scopes scopes_;
  Journal journal_;
  Verdict verdict_;
  Suppressions suppressions_;
  Symbolizer symbolizer_;
  std::string sources_folder_;
  std::uint64_t fallbacks_ = 0;
  bool summarized_ = false;
  bool limit_mentioned_ = false;
};

using TheReporter = ProcessWide<Reporter>;

/// Gives false or 0 if the reporter cannot be had, or memory has run out.
template <typename Question>
auto ask_reporter(Question question) noexcept {
  std::invoke_result_t<Question, Reporter&> answer{};
  TheReporter::with([&](Reporter& reporter) { answer = std::invoke(question, reporter); });
  return answer;
}

/// Nothing if the finding is to stay as it is.
std::optional<Finding> amended(const Finding& finding) noexcept {
  const auto amend = amender.load();
  std::optional<Finding> copy;
  if (amend && ask_reporter([&](Reporter& reporter) { return reporter.would_write(finding); }))
    attempt([&] { amend(copy.emplace(finding)); });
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
  return ask_reporter([&](Reporter& reporter) { return reporter.covers(finding); });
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
  const auto expects_all = [](Reporter& reporter) {
    const Scope* scope = reporter.scopes().innermost();
    return scope && scope->expected.all();
  };
  const bool fails = describe(which).fails_strict && config::current().strict && !ask_reporter(expects_all);
  const bool is_written = !occurrence.kernel || !is_excluded(*occurrence.kernel);
  TheReporter::with([&](Reporter& reporter) {
    reporter.count_fallbacks(occurrence.launches);
    if (is_written) reporter.note(note_for(which, occurrence), fails);
    if (!is_written && fails) reporter.fail_for_good();
  });
}

ScopeId begin_scope(std::string_view name) noexcept {
  return ask_reporter([&](Reporter& reporter) { return reporter.scopes().begin(name).id; });
}

bool end_scope() noexcept { return ask_reporter(&Reporter::end_scope); }

bool expect(std::optional<Kind> kind) noexcept {
  return ask_reporter([&](Reporter& reporter) {
    Scope* scope = reporter.scopes().innermost();
    if (scope) kind ? scope->expected.set(static_cast<std::size_t>(*kind)) : scope->expected.set();
    return scope != nullptr;
  });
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

bool has_summarized() noexcept { return ask_reporter(&Reporter::has_summarized); }

bool has_findings() noexcept { return ask_reporter(&Reporter::has_findings); }

bool failed() noexcept { return Verdict::has_failed(); }

bool dismiss(std::size_t number) noexcept {
  return ask_reporter([&](Reporter& reporter) { return reporter.dismiss(number); });
}

void hold_text(int descriptor) noexcept {
  TheReporter::with([&](Reporter& reporter) { reporter.hold_text(descriptor); });
}

}  // namespace clsan::report
