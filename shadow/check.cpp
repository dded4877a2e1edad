#include "shadow/check.h"

#include "report/attempt.h"

namespace clsan::shadow {

void Checks::add(std::unique_ptr<Check> check) {
  need_routine_launches_ |= check->needs_routine_launches();
  all_.push_back(std::move(check));
}

cl_int Checks::before(Command& command) const noexcept {
  cl_int refusal = CL_SUCCESS;
  for (const auto& check : all_) {
    report::attempt([&] { refusal = check->before(command); });
    if (refusal != CL_SUCCESS) break;
  }
  command.was_refused = refusal != CL_SUCCESS;
  return refusal;
}

void Checks::after(const Command& command, cl_int status) const noexcept {
  for (const auto& check : all_) report::attempt([&] { check->after(command, status); });
}

void Checks::created(const Object& object) const {
  for (const auto& check : all_) check->created(object);
}

void Checks::filled(const Memory& memory, std::span<const std::byte> bytes) const noexcept {
  for (const auto& check : all_) report::attempt([&] { check->filled(memory, bytes); });
}

void Checks::discarded(Memory& whole, Span span) const noexcept {
  for (const auto& check : all_) report::attempt([&] { check->discarded(whole, span); });
}

void Checks::released(Object& object) const noexcept {
  for (const auto& check : all_) report::attempt([&] { check->released(object); });
}

void Checks::host_saw(const Completion& completion) const noexcept {
  for (const auto& check : all_) report::attempt([&] { check->host_saw(completion); });
}

Checks& checks() {
  static auto* const instance = new Checks;
  return *instance;
}

bool report_at_launch(std::optional<report::Finding> finding) {
  if (!finding) return false;
  // One call may launch the kernel on buffers from several places, and each of them is to be named.
  if (!finding->stacks.empty()) finding->variant += ' ' + std::to_string(finding->stacks.front().stack.id());
  finding->stacks.insert(finding->stacks.begin(), report::enqueue_of("kernel", report::Stack::capture()));
  report::submit(*finding);
  return true;
}

}  // namespace clsan::shadow
