#include "report/verdict.h"

#include "config/session.h"

namespace clsan::report {

void Verdict::fail(std::optional<std::size_t> report) {
  if (!has_failed_.exchange(true)) config::announce(config::Milestone::failed);
  is_final_ |= !report;
  if (report) open_.insert(*report);
}

void Verdict::dismiss(std::size_t report) {
  if (open_.erase(report) == 0 || !open_.empty() || is_final_) return;
  has_failed_ = false;
  config::announce(config::Milestone::recovered);
}

void Verdict::after_fork() {
  has_failed_ = is_final_ = false;
  open_.clear();
}

}  // namespace clsan::report
