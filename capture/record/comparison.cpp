#include "capture/record/comparison.h"

#include <fmt/format.h>

#include <cstdlib>

#include "capture/format/verdict.h"
#include "capture/record/sources.h"
#include "compiler/client/process.h"
#include "config/session.h"
#include "report/reporter.h"
#include "shadow/describe.h"

namespace clsan::capture {
namespace {

using Outcome = Verdict::Outcome;

/// Of a signature. After a mismatch or a failure, its later launches would only tell the same.
struct ComparisonState : shadow::State {
  std::atomic<bool> is_over{false};
};

constinit std::atomic<bool> lacks_reference{false};

class TemporaryFolder {
 public:
  TemporaryFolder() {
    // The command removes its own folder however the program ends.
    const auto of_command = std::filesystem::path{config::session_file()}.parent_path();
    std::error_code gone;
    const auto parent =
        std::filesystem::is_directory(of_command, gone) ? of_command : std::filesystem::temp_directory_path();
    path_ = std::filesystem::absolute(parent) / "clsan-compare-XXXXXX";
    if (!::mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Verdict verdict_on(LaunchCopy& copy) try {
  // clsan-replay limits each of its runs. This is for when it fails to.
  constexpr int kMostRuns = 10;
  const config::Options& options = config::current();
  if (!copy.refusal.empty()) throw Error{copy.refusal};
  report::progress(fmt::format("comparing launch {}, of kernel {}, with {}", copy.number, copy.signature->name,
                               options.compare_with));
  const TemporaryFolder folder;
  {
    const std::lock_guard lock{copy.mutex};
    copy.write_to(folder.path());
  }
  compiler::Process process{
      {.name = kReplayTool, .arguments = {"compare", folder.path(), config::serialize(options)}, .loads_drivers = true},
      std::chrono::seconds{options.compare_timeout} * kMostRuns,
      ""};
  const compiler::Process::Result result = process.wait();
  if (!result.failure.empty()) throw Error{result.failure};
  return decode_verdict(result.output);
} catch (const std::system_error& cause) {
  return {Outcome::not_compared, "its inputs cannot be written to a temporary folder: " + cause.code().message()};
} catch (const Error& error) {
  return {Outcome::not_compared, error.what()};
}

report::Finding mismatch(const LaunchCopy& copy, Verdict verdict) {
  const shadow::Signature& signature = *copy.signature;
  report::Finding finding = verdict.arg_index
                                ? shadow::about_argument(report::Kind::mismatch, signature, *verdict.arg_index)
                                : report::Finding{.kind = report::Kind::mismatch, .kernel = signature.name};
  finding.severity = report::Severity::warning;
  finding.message = std::move(verdict.message);
  finding.details = std::move(verdict.details);
  finding.details.push_back(fmt::format("Launch {} has {}.", copy.number, shadow::sizes_of(copy.geometry)));
  finding.hint = std::move(verdict.hint);
  finding.launch = copy.number;
  finding.offset = verdict.offset;
  finding.count = verdict.count;
  finding.scope_id = copy.scope;
  finding.stacks = {report::enqueue_of("kernel", copy.enqueued_at)};
  if (const std::optional<Cause>& cause = verdict.cause) {
    if (cause->file) finding.file = original_path(*cause->file);
    finding.line = cause->line;
    finding.column = cause->column;
    finding.source_line = cause->source_line;
    finding.underlined = cause->length;
  }
  return finding;
}

}  // namespace

bool wants_comparison(const shadow::Signature& signature) {
  const config::Options& options = config::current();
  return !options.compare_with.empty() && !lacks_reference && signature.launches < options.compare_launches &&
         !signature.state<ComparisonState>().is_over;
}

void compare(LaunchCopy& copy) {
  auto& state = copy.signature->state<ComparisonState>();
  if (state.is_over || lacks_reference) return;
  Verdict verdict = verdict_on(copy);
  if (verdict.outcome == Outcome::same) return;
  state.is_over = true;
  if (verdict.outcome == Outcome::different) {
    report::submit(mismatch(copy, std::move(verdict)));
  } else if (verdict.outcome == Outcome::no_reference) {
    lacks_reference = true;
    report::gap(report::Gap::no_reference, {.values = {verdict.message}});
  } else {
    report::gap(report::Gap::not_compared, {.kernel = copy.signature->name, .values = {verdict.message}});
  }
}

}  // namespace clsan::capture
