#include "capture/record/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "capture/record/comparison.h"
#include "capture/record/inputs.h"
#include "capture/record/saving.h"
#include "capture/record/store.h"
#include "config/table.h"
#include "config/values.h"
#include "report/filter.h"
#include "report/rules.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

using report::Kind;

constinit std::atomic<bool> has_picked{false};

bool is_picked(const std::string& kernel, std::uint64_t number) {
  return std::ranges::any_of(config::current().capture_launches, [&](const config::LaunchChoice& choice) {
    return number >= choice.first && number <= choice.last && report::glob_matches(choice.kernels, kernel);
  });
}

bool is_within_launch(const report::Finding& finding) {
  constexpr std::array kAboutOtherCalls{
      Kind::transfer_bounds, Kind::map_overflow, Kind::use_while_mapped,  Kind::missing_flush, Kind::api_error,
      Kind::invalid_free,    Kind::leak,         Kind::missing_dependency};
  return finding.kernel && !finding.needs_program && std::ranges::count(kAboutOtherCalls, finding.kind) == 0;
}

std::string how_to_pick(const std::string& kernel, std::uint64_t first, std::uint64_t last) {
  // The name of a C++ kernel would not survive as a glob.
  const bool is_plain = std::ranges::all_of(kernel, [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; });
  const std::string choice = shell_word(config::values::Launches::format({{is_plain ? kernel : "*", first, last}}));
  if (first == last)
    return fmt::format("its inputs were already gone. Run again with --capture-launches={} to save it.", choice);
  return fmt::format(
      "it may be about any of launches {} to {}. Run again with --capture-launches={} to save them all, or with "
      "--capture-window={} to save just the faulty one.",
      first, last, choice, last);
}

void save_launch_of(report::Finding& finding) {
  if (!is_within_launch(finding)) return;
  auto launches = finding.launch_range;
  const auto known = finding.launch || launches ? finding.launch : CurrentLaunch::number_of(*finding.kernel);
  if (known) launches = {*known, *known};
  if (!launches) return;
  const auto [first, last] = *launches;
  const auto copy = first == last ? find_copy(*finding.kernel, first) : nullptr;
  if (!copy) {
    finding.details.push_back("not captured: " + how_to_pick(*finding.kernel, first, last));
    return;
  }
  try {
    const std::filesystem::path folder = save(*copy);
    finding.capture = folder;
    finding.details.push_back("replay: " + replay_command(folder));
  } catch (const Error& error) {
    finding.details.push_back(fmt::format("not captured: {}.", error.what()));
  }
}

void save_picked(LaunchCopy& copy) try {
  has_picked = true;
  const std::filesystem::path folder = save(copy);
  report::gap(report::Gap::picked,
              {.values = {std::to_string(copy.number), copy.signature->name, replay_command(folder)}});
} catch (const Error&) {  // It has had its note.
}

void deliver(LaunchCopy& copy) {
  // A callback may have the driver's only thread.
  if (copy.is_under_way() || in_callback || !copy.is_pending.exchange(false)) return;
  finish_saving(copy);
  copy.arrival.end();
  copy.events.clear();
  copy.borrowed.clear();
  if (copy.awaits_comparison) compare(copy);
}

}  // namespace

void start(bool (*wait_for_results)()) {
  const config::Options& options = config::current();
  config::check_combination(options);
  is_on = !options.capture.empty() || !options.compare_with.empty();
  start_store(wait_for_results);
  if (options.capture.empty()) return;
  start_saving();
  report::amend_new_findings_by(save_launch_of);
}

bool CurrentLaunch::copy(shadow::Command& command, const shadow::Kernel& kernel, const shadow::Geometry& geometry,
                         std::uint64_t number) noexcept {
  const config::Options& options = config::current();
  const shadow::Signature& signature = *kernel.signature;
  current->signature_ = &signature;
  current->number_ = number;
  bool may_be_saved = false;
  deliver_copies();
  report::attempt([&] {
    const bool is_checked = !report::is_excluded(signature.name);
    const bool is_compared = is_checked && wants_comparison(signature);
    const bool is_chosen = is_picked(signature.name, number);
    may_be_saved = is_chosen || (is_checked && !options.capture.empty() && signature.launches < options.capture_window);
    if (!may_be_saved && !is_compared) return;

    const auto copy = current->copy_ = std::make_shared<LaunchCopy>();
    copy->signature = kernel.signature;
    copy->geometry = geometry;
    copy->number = number;
    copy->awaits_comparison = is_compared;
    if (is_compared) copy->enqueued_at = report::Stack::capture();
    keep(copy);
    try {
      copy_inputs(command, kernel, *copy);
    } catch (const Error& error) {
      copy->refusal = error.what();
    } catch (const std::bad_alloc&) {
      copy->refusal = "the host has no memory left for its inputs";
    }
    copy->is_pending = true;
    // This comes before the launch, which may kill the process.
    if (is_chosen) save_picked(*copy);
    deliver(*copy);
  });
  return may_be_saved;
}

std::optional<std::uint64_t> CurrentLaunch::number_of(const std::string& kernel) {
  if (!current || !current->signature_ || current->signature_->name != kernel) return std::nullopt;
  return current->number_;
}

void CurrentLaunch::end() noexcept {
  current = outer_;
  if (copy_) copy_->is_enqueued = true;
}

void deliver_copies() noexcept {
  report::attempt([] {
    for (const auto& copy : pending_copies()) deliver(*copy);
  });
}

void give_up_on_copies() noexcept {
  report::attempt([] {
    for (const auto& copy : pending_copies()) {
      if (!copy->is_pending.exchange(false)) continue;
      copy->is_under_way() ? abandon_saving(*copy) : finish_saving(*copy);
      if (!copy->awaits_comparison) continue;
      report::gap(report::Gap::not_compared, {.kernel = copy->signature->name, .values = {"the program ended first"}});
    }
    const auto& choices = config::current().capture_launches;
    if (!choices.empty() && !has_picked.exchange(true))
      report::gap(report::Gap::none_picked, {.values = {config::values::Launches::format(choices)}});
  });
}

}  // namespace clsan::capture
