#pragma once

#include <map>
#include <optional>
#include <string>

#include "shadow/region.h"

namespace clsan::shadow {

/// Bytes of a block that a pool has handed out, and may have taken back.
struct PooledRange {
  [[nodiscard]] bool is_live() const { return !freed_at.has_value(); }
  bool operator==(const PooledRange&) const = default;

  Span span;
  report::Stack handed_out_at;
  std::optional<report::Stack> freed_at;
  std::string name;
};

/// What the program has said of the ranges of a whole buffer or SVM allocation. All spans count in that whole.
///
///   | live: a | free: once b | never handed out | live: c |  the pool's rounding  |
///
/// Ranges never overlap, so there are no more of them than fit in the block. Any thread may call any function.
class PooledBlock : public State {
 public:
  /// Null unless the program has marked a range of the memory's whole.
  static PooledBlock* of(const Memory& memory) { return memory.whole().find_state<PooledBlock>(); }

  PooledBlock() = default;
  /// For a block that is in use throughout.
  explicit PooledBlock(Span live) { live_.emplace(live.begin, PooledRange{live}); }

  void retire() override;

  void mark_live(Span span, report::Stack at);
  void mark_free(Span span, report::Stack at);
  /// Names the live range that begins there.
  void rename(std::int64_t begin, std::string name);

  struct Found {
    /// If there are several, it reaches from the first to the last, and has no stack and no name.
    PooledRange range;
    bool are_several = false;
  };
  /// The live ranges that meet the span, or else the first freed one that does.
  [[nodiscard]] std::optional<Found> find(Span span) const;
  /// The range that a pointer belongs to. One just past a live range belongs to that, unless another begins there.
  [[nodiscard]] std::optional<Found> find(std::int64_t pointer) const;

  /// The first byte of the span that is not live.
  [[nodiscard]] std::optional<std::int64_t> first_dead_byte(Span span) const;

 private:
  using Ranges = std::map<std::int64_t, PooledRange>;  ///< By their first byte.

  mutable ObjectMutex mutex_;
  Ranges live_;
  Ranges freed_;
};

}  // namespace clsan::shadow
