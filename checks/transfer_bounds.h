#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "report/finding.h"
#include "shadow/memory.h"

namespace clsan::checks {

/// One side of a transfer.
struct Transfer {
  std::string_view call;
  std::string_view verb;  ///< "reads", "writes", "maps" or "covers".
  const shadow::Memory& memory;
};

using Triple = std::array<size_t, 3>;

struct Rectangle {
  /// With each pitch of 0, which means tightly packed, worked out.
  [[nodiscard]] Rectangle with_pitches() const {
    const size_t row = row_pitch != 0 ? row_pitch : region[0];
    return {origin, region, row, slice_pitch != 0 ? slice_pitch : row * region[1]};
  }

  Triple origin;
  Triple region;
  size_t row_pitch;
  size_t slice_pitch;
};

/// `offset` is negative only for an SVM pointer before its allocation.
std::optional<report::Finding> linear_bounds(const Transfer& transfer, size_t offset, size_t size);
std::optional<report::Finding> rectangle_bounds(const Transfer& transfer, const Rectangle& rectangle);
std::optional<report::Finding> image_bounds(const Transfer& transfer, const Triple& origin, const Triple& region);

/// These explain a call that the driver has refused.
std::optional<report::Finding> rectangle_shape(const Transfer& transfer, std::string_view side,
                                               const Rectangle& rectangle);
std::optional<report::Finding> fill_shape(const Transfer& transfer, size_t pattern_size, size_t offset, size_t size);
report::Finding copy_overlap(const Transfer& transfer);

}  // namespace clsan::checks
