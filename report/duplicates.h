#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "report/finding.h"
#include "report/summary.h"

namespace clsan::report {

/// Remembers what has been reported, in bounded memory, to tell the first of a finding from its repeats.
class Duplicates {
 public:
  enum class Entry : std::uint8_t { first, repeat, over_limit };

  /// In each scope, errors, warnings and notes each have this many places, so that one sort cannot crowd out another.
  static constexpr std::size_t kLimit = 10'000;

  Entry enter(const Finding& finding);
  [[nodiscard]] bool has(const Finding& finding) const;
  Entry enter(const Note& note, ScopeId scope = 0);

  /// Keeps only the counts of a scope in which nothing more is expected.
  void forget(ScopeId scope);

  /// The counts and repeats; the mode and totals are left to the caller.
  [[nodiscard]] Summary summary() const;

 private:
  using Name = std::optional<std::string>;
  using Number = std::optional<std::uint32_t>;
  using Key = std::tuple<Stack, Kind, Severity, Name, Number, Name, Name, Number, Number, std::string>;

  struct OfScope {
    std::map<Key, Tally, std::less<>> findings;
    std::set<std::pair<std::string, Name>> notes;
    std::uint64_t errors = 0;
    std::uint64_t warnings = 0;
  };

  std::map<ScopeId, OfScope> scopes_;
  std::vector<Tally> forgotten_repeats_;  ///< The first kLimit.
  std::uint64_t errors_ = 0;
  std::uint64_t warnings_ = 0;
  std::uint64_t unlisted_ = 0;
};

}  // namespace clsan::report
