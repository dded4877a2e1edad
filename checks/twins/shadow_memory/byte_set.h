#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "shadow/region.h"

namespace clsan::twins {

/// Some bytes of a buffer, as a few spans. Where more would be needed, it forgets the shortest.
class ByteSet {
 public:
  static constexpr std::size_t kMostSpans = 16;

  ByteSet() = default;
  explicit ByteSet(shadow::Span span) { add(span); }

  /// The bytes that a bitmap of device/abi/bitmap.h marks among the first `size`. Nothing if they are too scattered.
  static std::optional<ByteSet> of_bitmap(std::span<const std::byte> bitmap, std::size_t size);

  void add(shadow::Span span);
  void add(const ByteSet& more);
  void remove(shadow::Span span);

  [[nodiscard]] bool covers(shadow::Span span) const;
  [[nodiscard]] bool covers(const ByteSet& other) const;
  /// In order, with gaps between them.
  [[nodiscard]] const std::vector<shadow::Span>& spans() const { return spans_; }

 private:
  void tidy();

  std::vector<shadow::Span> spans_;
};

}  // namespace clsan::twins
