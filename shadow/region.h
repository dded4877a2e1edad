#pragma once

#include <array>
#include <cstddef>

namespace clsan::shadow {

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

}  // namespace clsan::shadow
