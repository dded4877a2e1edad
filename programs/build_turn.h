#pragma once

#include <cstddef>
#include <string>

namespace clsan::programs {

/// Frameworks often build one source twice in a row. The second twin then waits for its turn, and finds the first in
/// the cache.
class BuildTurn {
 public:
  /// Throws BuildAbandoned.
  explicit BuildTurn(const std::string& key);
  BuildTurn(const BuildTurn&) = delete;
  ~BuildTurn();

  /// Whether another build waits for this one, which is then worth finishing even if its own program is gone.
  [[nodiscard]] bool has_successor() const;

 private:
  bool take();
  void leave();

  std::size_t hash_;
  bool is_ours_ = false;
};

}  // namespace clsan::programs
