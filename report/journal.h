#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace clsan::report {

/// The reports that the program can count and fetch, numbered from 0. Flags are those of clsan.h. Not thread-safe.
class Journal {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;

  struct Entry {
    std::string text;
    std::string json;
  };

  void add(int flags, Entry entry);

  /// Of those that have one of the flags.
  [[nodiscard]] std::size_t count(int flags) const;
  /// 0 if there is no such report.
  [[nodiscard]] int flags_of(std::size_t number) const { return number < flags_.size() ? flags_[number] : 0; }
  /// Null if there is no such report, or it had to make room.
  [[nodiscard]] const Entry* find(std::size_t number) const;

 private:
  std::vector<std::uint8_t> flags_;
  std::map<int, std::size_t> counts_;  ///< By combination of flags.
  std::deque<Entry> latest_;
  std::size_t bytes_ = 0;
};

}  // namespace clsan::report
