#pragma once

#include <optional>
#include <vector>

#include "checks/clash.h"
#include "report/finding.h"

namespace clsan::checks {

/// The latest uses of one buffer with its sub-buffers, image or SVM allocation that may still be running.
class History {
 public:
  static constexpr std::size_t kMostUses = 32;

  /// Compares a use of `whole` with the earlier ones and keeps it. `over` is what the host knows to have ended.
  /// The finding lacks the stack of the new command.
  std::optional<report::Finding> add(const shadow::Memory& whole, Use use, const Clock& over);

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Side side();

    Use use;
    std::optional<Footprint> footprint;  ///< Worked out only when another use is unordered with this.
  };

  std::optional<report::Finding> compare(const shadow::Memory& whole, Entry& later);
  bool is_search_due();

  std::vector<Entry> entries_;
  std::uint64_t searches_ = 0;
};

}  // namespace clsan::checks
