// Programs make calls that they expect to fail, so a failure alone is no finding:
//
//   kernel = clCreateKernel(program, "wide", NULL);              // fails, and is now *open*
//   if (!kernel) kernel = clCreateKernel(program, "plain", NULL);  // succeeds, which closes it
//
// A failure is reported if a later call is given the handle that it did not make, or if the program ends badly while
// it is open. What closes it depends on the call's Role. One failure often leads to many, so each has a *root*, and
// only the root is reported.

#include "checks/api/failed_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "driver/status.h"
#include "shadow/call.h"
#include "shadow/describe.h"
#include "shadow/objects.h"
#include "support/process_wide.h"

namespace clsan::api {
namespace {

constexpr size_t kMostFailures = 64;
constexpr int kCommandsToForget = 256;

enum class Role : std::uint8_t {
  query,     ///< Its failure is closed by any success but a clean-up's.
  set_up,    ///< Its failure is closed by a set-up or a command, which shows that the program has found another way.
  command,   ///< Its work is missing from the results, so its failure is closed only by a retry or by many commands.
  clean_up,  ///< Error paths make these calls, also with null handles. Its failure is closed like a set-up's.
};

Role role_of(std::string_view call) {
  constexpr auto kCleanUps = std::to_array<std::string_view>({"clRelease", "clRetain", "clFlush", "clFinish",
                                                              "clWaitForEvents", "clEnqueueUnmap", "clEnqueueSVMUnmap",
                                                              "clEnqueueSVMFree", "clMemFree", "clMemBlockingFree"});
  if (std::ranges::any_of(kCleanUps, [&](std::string_view start) { return call.starts_with(start); }))
    return Role::clean_up;
  if (call.starts_with("clGet") && !call.ends_with("IDs")) return Role::query;
  return call.starts_with("clEnqueue") || call.starts_with("clCommand") || call.starts_with("clSetKernelArg")
             ? Role::command
             : Role::set_up;
}

std::string_view noun_of(HandleType type) {
  constexpr std::array kNouns{"handle",      "platform", "device",  "context", "queue", "memory object",
                              "SVM pointer", "sampler",  "program", "kernel",  "event"};
  return kNouns.at(static_cast<size_t>(type));
}

struct Failure {
  [[nodiscard]] std::string outcome() const {
    return status == CL_SUCCESS ? fmt::format("{} returned a null pointer", call)
                                : fmt::format("{} failed with {}", call, status_name(status));
  }
  [[nodiscard]] Failure& root() { return follows ? *follows : *this; }

  std::string_view call;
  cl_int status = CL_SUCCESS;
  Role role = Role::set_up;
  report::Stack stack;
  Cause cause;
  HandleType unmade = HandleType::none;
  const void* subject = nullptr;                 ///< What a command works on.
  std::weak_ptr<const shadow::Program> program;  ///< The one that it was given, if any.
  std::shared_ptr<Failure> follows;              ///< Null for a root.
  std::string null_argument;                     ///< A kernel's parameter that may have got its result.
  int commands_since = 0;
  bool is_open = true;
  bool is_reported = false;
  report::ScopeId scope = report::current_scope();
};

const void* subject_of(std::span<const Operand> operands) {
  if (cl_kernel kernel = given<cl_kernel>(operands)) return kernel;
  return given<cl_mem>(operands);
}

HandleType unmade_by(const FailedCall& call) {
  const auto output =
      std::ranges::find_if(call.operands, [](const Operand& each) { return each.is_output && each.handle; });
  return call.result != HandleType::none || output == call.operands.end() ? call.result : output->type;
}

/// A handle that the current call cannot use.
struct BadHandle {
  HandleType type = HandleType::none;
  /// Otherwise only the status tells. A call that gives handles through a pointer leaves them unset when it fails.
  bool is_null = false;
};

BadHandle null_handle_in(std::span<const Operand> operands) {
  const auto found = std::ranges::find_if(operands, &Operand::is_forbidden_null);
  return {found == operands.end() ? HandleType::none : found->type, found != operands.end()};
}

BadHandle bad_handle_of(const FailedCall& call) {
  if (const BadHandle null = null_handle_in(call.operands); null.is_null) return null;
  if (call.status == CL_INVALID_EVENT || call.status == CL_INVALID_EVENT_WAIT_LIST) return {HandleType::event};
  if (call.status == CL_INVALID_PLATFORM) return {HandleType::platform};
  const bool has_no_devices = call.status == CL_INVALID_VALUE && shadow::Call::name() == "clCreateContext";
  return {call.status == CL_INVALID_DEVICE || has_no_devices ? HandleType::device : HandleType::none};
}

bool counts_as_use(std::string_view call) {
  // Error paths ask for the log without looking at the program first.
  return call == "clWaitForEvents" || (role_of(call) != Role::clean_up && call != "clGetProgramBuildInfo");
}

/// Calls fail after a device fault, which has its own report, and after a user event that the program made fail.
bool is_aftermath(cl_int status) {
  return std::ranges::any_of(shadow::live_objects(shadow::ObjectType::context), [&](const auto& object) {
    const auto& context = static_cast<const shadow::Context&>(*object);
    return context.device_lost || (context.failed_on_purpose && status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  });
}

/// `sequel` completes "..., and the program".
report::Finding take_finding(Failure& failure, std::string_view sequel) {
  failure.is_reported = true;
  const Cause& cause = failure.cause;
  report::Finding finding{.kind = report::Kind::api_error,
                          .severity = report::Severity::warning,
                          .message = fmt::format("{}, and the program {}.{}{}", failure.outcome(), sequel,
                                                 cause.reason.empty() ? "" : " ", cause.reason),
                          .details = cause.details,
                          .hint = cause.hint.empty()
                                      ? "check this call's status, and look it up in the function's list of errors."
                                      : cause.hint,
                          .stacks = {{"failed at", failure.stack}},
                          .variant = failure.outcome(),
                          .scope_id = failure.scope};
  if (!failure.null_argument.empty())
    finding.details.push_back(fmt::format("Afterwards {} was set to null.", failure.null_argument));
  return finding;
}

constinit std::atomic<bool> any_memory_is_unmade{false};

class Failures {
 public:
  /// `use` says what the current call does with the handle.
  std::optional<report::Finding> take_maker_of(BadHandle bad, std::string use) {
    const auto maker = maker_of(bad);
    if (!maker || maker->root().is_reported) return std::nullopt;
    report::Finding finding = take_finding(maker->root(), "went on as if it had not");
    if (maker->follows) finding.details.push_back(fmt::format("As a result, {}.", maker->outcome()));
    finding.details.push_back(std::move(use));
    return finding;
  }

  void add(Failure failure, BadHandle bad) {
    const auto earlier = failure.status == CL_INVALID_PROGRAM_EXECUTABLE ? failed_build_of(failure) : maker_of(bad);
    if (earlier) failure.follows = earlier->follows ? earlier->follows : earlier;
    keep(std::move(failure));
  }

  void close_after(std::string_view call, Role role, const void* subject) {
    for (const auto& failure : all_) {
      if (failure->role != Role::command) {
        failure->is_open &= role == Role::query && failure->role != Role::query;
      } else if (failure->is_open && role == Role::command) {
        const bool is_retry = call == failure->call && subject == failure->subject;
        failure->commands_since += call.starts_with("clEnqueue");
        failure->is_open = !is_retry && failure->commands_since < kCommandsToForget;
      }
    }
    any_failure_is_open = std::ranges::any_of(all_, &Failure::is_open);
  }

  void note_null_argument(HandleType type, const shadow::Signature& signature, std::uint32_t index) {
    const auto failure = maker_of({type, true});
    if (!failure || !failure->root().null_argument.empty()) return;
    failure->root().null_argument =
        fmt::format("{} of kernel {}", shadow::argument_label(signature, index), signature.name);
  }

  std::optional<report::Finding> take_null_argument() {
    const auto found =
        std::ranges::find_if(all_, [](const auto& each) { return !each->is_reported && !each->null_argument.empty(); });
    if (found == all_.end()) return std::nullopt;
    return take_finding(**found, "may have given its result to a kernel");
  }

  std::optional<report::Finding> take_open(const std::string& ending, bool was_interrupted) {
    std::vector<Failure*> open;
    for (const auto& each : all_) {
      // A program that had given up after a failed set-up would not have been there to interrupt.
      const bool matters =
          (each->is_open && (!was_interrupted || each->role == Role::command)) || !each->null_argument.empty();
      if (matters && !each->is_reported && !each->root().is_reported) open.push_back(each.get());
    }
    if (open.empty()) return std::nullopt;
    Failure& first = open.front()->root();
    report::Finding finding = take_finding(first, "then " + ending);
    if (const Failure& last = *open.back(); &last != &first) {
      finding.details.push_back(fmt::format("Later, {}.{}{}", last.outcome(),
                                            last.follows || last.cause.reason.empty() ? "" : " ",
                                            last.follows ? "" : last.cause.reason));
      finding.stacks.push_back({"last failed at", last.stack});
    }
    return finding;
  }

  void after_fork() { all_.clear(); }

 private:
  /// Null handles all look alike, so this is a guess: the first open failure to make one, or else the last.
  [[nodiscard]] std::shared_ptr<Failure> maker_of(BadHandle bad) const {
    std::shared_ptr<Failure> last;
    for (const auto& failure : all_) {
      if (bad.type == HandleType::none || failure->unmade != bad.type) continue;
      if (failure->is_open) return failure;
      if (bad.is_null) last = failure;
    }
    return last;
  }

  [[nodiscard]] std::shared_ptr<Failure> failed_build_of(const Failure& later) const {
    const auto program = later.program.lock();
    const auto found = std::ranges::find_if(all_.rbegin(), all_.rend(), [&](const auto& each) {
      return program && each->call == "clBuildProgram" && each->program.lock() == program;
    });
    return found == all_.rend() ? nullptr : *found;
  }

  /// A site that fails again and again has one entry.
  void keep(Failure failure) {
    any_failure_is_open = true;
    if (failure.unmade == HandleType::memory || failure.unmade == HandleType::svm) any_memory_is_unmade = true;
    const auto same = std::ranges::find_if(all_, [&](const auto& each) {
      return each->stack == failure.stack && each->call == failure.call && each->status == failure.status;
    });
    if (same != all_.end()) {
      Failure& known = **same;
      known.commands_since = 0;
      if (known.is_open && known.scope == failure.scope) return;
      failure.null_argument = known.null_argument;
      all_.erase(same);
    } else if (all_.size() == kMostFailures) {
      const auto closed = std::ranges::find(all_, false, &Failure::is_open);
      all_.erase(closed != all_.end() ? closed : all_.end() - 1);
    }
    all_.push_back(std::make_shared<Failure>(std::move(failure)));
  }

  std::vector<std::shared_ptr<Failure>> all_;  ///< The oldest first.
};

/// Submits what `work` finds, once the lock is free.
template <typename Work>
void report_from_failures(Work work) {
  std::optional<report::Finding> finding;
  ProcessWide<Failures>::with([&](Failures& failures) { finding = work(failures); });
  report::submit(finding);
}

void report_use(BadHandle bad) {
  std::string use = fmt::format("Then {} was given {} {}.", shadow::Call::name(), bad.is_null ? "a null" : "no valid",
                                noun_of(bad.type));
  const report::Stack stack = report::Stack::capture();
  report_from_failures([&](Failures& failures) {
    auto finding = failures.take_maker_of(bad, std::move(use));
    if (finding) finding->stacks.push_back({"used at", stack});
    return finding;
  });
}

}  // namespace

void note_null_handle(std::span<const Operand> operands) noexcept {
  if (counts_as_use(shadow::Call::name())) report::attempt([&] { report_use(null_handle_in(operands)); });
}

void note_failure(const FailedCall& call, Cause cause) {
  const std::string_view name = shadow::Call::name();
  const BadHandle bad = bad_handle_of(call);
  if (bad.type != HandleType::none && !counts_as_use(name)) return;
  const bool is_explained = call.is_explained || is_aftermath(call.status);
  if (cause.reason.empty() && !is_explained) cause = operand_cause(call.status, call.operands);
  if (cause.reason.empty() && bad.is_null) cause.reason = fmt::format("It was given a null {}.", noun_of(bad.type));
  Failure failure{.call = name,
                  .status = call.status,
                  .role = role_of(name),
                  .stack = report::Stack::capture(),
                  .cause = std::move(cause),
                  .unmade = unmade_by(call),
                  .subject = subject_of(call.operands),
                  .program = shadow::find(given<cl_program>(call.operands)),
                  .is_reported = is_explained};
  // In Python it has raised, and has been caught or shown. PyOpenCL probes for NVIDIA's queries with each new kernel.
  if (failure.role == Role::query && !failure.stack.script().empty()) failure.is_open = false;
  if (bad.type != HandleType::none && !bad.is_null && !is_explained) report_use(bad);
  ProcessWide<Failures>::with([&](Failures& failures) { failures.add(std::move(failure), bad); });
}

void note_success(std::span<const Operand> operands) noexcept {
  const std::string_view name = shadow::Call::name();
  const Role role = role_of(name);
  if (role == Role::clean_up) return;
  ProcessWide<Failures>::with([&](Failures& failures) { failures.close_after(name, role, subject_of(operands)); });
}

void note_null_argument(HandleType type, const shadow::Signature& signature, std::uint32_t index) noexcept {
  if (!any_memory_is_unmade.load(std::memory_order_relaxed)) return;
  ProcessWide<Failures>::with([&](Failures& failures) { failures.note_null_argument(type, signature, index); });
}

void report_null_arguments() {
  report_from_failures([](Failures& failures) { return failures.take_null_argument(); });
}

void report_open_failure(const std::string& ending, bool was_interrupted) {
  report_from_failures([&](Failures& failures) { return failures.take_open(ending, was_interrupted); });
}

}  // namespace clsan::api
