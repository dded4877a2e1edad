#include "report/scopes.h"

namespace clsan::report {
namespace {

/// A test's name may hold all its data, and a program that never ends its scopes makes ever longer labels.
std::string shortened(std::string label) {
  constexpr std::size_t kAtEachEnd = 2000;
  if (label.size() > 2 * kAtEachEnd) label.replace(kAtEachEnd, label.size() - 2 * kAtEachEnd, "...");
  return label;
}

}  // namespace

const Scope& Scopes::begin(std::string_view name) {
  Scope scope{.id = last_ + 1, .label = std::string{name}, .begun = std::chrono::steady_clock::now()};
  if (const Scope* outer = innermost()) {
    scope.label = outer->label + " > " + scope.label;
    scope.expected = outer->expected;
  }
  scope.label = shortened(std::move(scope.label));
  const Scope& added = all_.emplace(++last_, std::move(scope)).first->second;
  open_.push_back(last_);
  innermost_scope = last_;
  return added;
}

Scopes::Ended Scopes::end() {
  Ended ended{*innermost()};
  ended_.push_back(ended.scope.id);
  open_.pop_back();
  innermost_scope = open_.empty() ? 0 : open_.back();
  if (ended_.size() > kMostEnded) {
    ended.forgotten = ended_.front();
    all_.erase(ended_.front());
    ended_.pop_front();
  }
  return ended;
}

const Scope* Scopes::find(ScopeId id) const {
  const auto found = all_.find(id);
  return found == all_.end() ? nullptr : &found->second;
}

}  // namespace clsan::report
