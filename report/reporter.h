#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "config/current.h"
#include "report/finding.h"
#include "report/gaps.h"

/// The process's one stream of findings. Every function is safe from any thread.
namespace clsan::report {

class Journal;

struct Totals {
  std::uint64_t launches = 0;
  std::uint64_t launches_instrumented = 0;
  std::uint64_t launches_excluded = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t peak_objects = 0;
  std::uint64_t launches_trusted = 0;
};

/// Makes the options current, opens the logs and tells the clsan command, if there is one, that the layer loaded. A log
/// that cannot be opened costs a note on standard error. Throws config::Error for a bad suppression file, or a path
/// whose variable is not set.
void start(const config::Options& options);

/// Whether the options need a stack for every launch and event, where clsan would otherwise take a sample.
bool needs_every_stack() noexcept;

/// Writes the finding to the logs, or only counts it when it is a repeat or suppressed.
void submit(const Finding& finding) noexcept;
void submit(const std::optional<Finding>& finding) noexcept;

/// Sets what may add to a finding just before its first report. It is called from inside submit(), with none of the
/// reporter's locks held.
void amend_new_findings_by(void (*amend)(Finding& finding)) noexcept;

/// Counts the calls of submit(). A hook reads it first, so as to learn later whether a finding has explained its call.
inline constinit std::atomic<std::uint64_t> submissions{0};
bool has_thread_submitted_since(std::uint64_t count) noexcept;

/// Writes the gap's note unless an equal one was written, and fails a strict run if the gap's row says so.
void gap(Gap which, const Occurrence& occurrence = {}) noexcept;

/// Begins a scope inside the current one. The result is 0 only if memory has run out.
ScopeId begin_scope(std::string_view name) noexcept;
/// These two give false outside all scopes. Without a kind, all are expected, and no gap fails a strict run.
bool end_scope() noexcept;
bool expect(std::optional<Kind> kind) noexcept;

/// `read` must not report.
void read_journal(const std::function<void(const Journal&)>& read) noexcept;

/// Tells someone at a terminal why the program stands still. It goes to no log.
void progress(std::string_view text) noexcept;

/// Names where halt-on-error gets the totals for its summary, which otherwise leaves the launches out. The source is
/// called from inside submit(), so it must take no lock that a caller of submit() holds.
void take_totals_from(Totals (*source)()) noexcept;

/// Writes the summary, on the first call only.
void summarize(const Totals& totals) noexcept;

bool has_summarized() noexcept;

/// Whether any error or warning has been reported.
bool has_findings() noexcept;

/// Whether what was reported so far turns exit status 0 into error-exitcode.
bool failed() noexcept;

}  // namespace clsan::report
