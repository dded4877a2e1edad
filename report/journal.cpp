#include "report/journal.h"

namespace clsan::report {

void Journal::add(int flags, Entry entry) {
  const auto size_of = [](const Entry& each) { return each.text.size() + each.json.size(); };
  bytes_ += size_of(latest_.emplace_back(std::move(entry)));
  flags_.push_back(static_cast<std::uint8_t>(flags));
  ++counts_[flags];
  for (; bytes_ > kMostBytes; latest_.pop_front()) bytes_ -= size_of(latest_.front());
}

std::size_t Journal::count(int flags) const {
  std::size_t all = 0;
  for (const auto& [combination, count] : counts_) all += (combination & flags) != 0 ? count : 0;
  return all;
}

const Journal::Entry* Journal::find(std::size_t number) const {
  const std::size_t dropped = flags_.size() - latest_.size();
  return number >= dropped && number < flags_.size() ? &latest_[number - dropped] : nullptr;
}

}  // namespace clsan::report
