#pragma once

#include <bitset>
#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/finding.h"

namespace clsan::report {

/// One run of a scope.
struct Scope {
  [[nodiscard]] bool expects(Kind kind) const { return expected.test(static_cast<std::size_t>(kind)); }

  ScopeId id = 0;
  std::string label;          ///< The names from the outermost scope's on.
  std::bitset<256> expected;  ///< By kind.
  std::chrono::steady_clock::time_point begun;
};

/// The open scopes, and the latest that have ended, as a command's findings may come after its scope. Not thread-safe.
class Scopes {
 public:
  static constexpr std::size_t kMostEnded = 1000;

  const Scope& begin(std::string_view name);

  struct Ended {
    const Scope& scope;
    std::optional<ScopeId> forgotten;  ///< An older one that had to make room.
  };
  /// There must be an open scope.
  Ended end();

  /// Null outside all scopes.
  Scope* innermost() { return open_.empty() ? nullptr : &all_.at(open_.back()); }
  /// Null for 0, and for one that is forgotten.
  [[nodiscard]] const Scope* find(ScopeId id) const;

 private:
  std::map<ScopeId, Scope> all_;
  std::vector<ScopeId> open_;
  std::deque<ScopeId> ended_;
  ScopeId last_ = 0;
};

}  // namespace clsan::report
