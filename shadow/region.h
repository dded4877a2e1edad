#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "shadow/memory.h"

namespace clsan::shadow {

using Triple = std::array<size_t, 3>;

/// The bytes of a whole buffer or SVM allocation, or the pixels of an image, from `begin` to before `end`.
struct Span {
  [[nodiscard]] bool meets(const Span& other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] bool covers(const Span& other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end - begin); }
  bool operator==(const Span&) const = default;

  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Where the memory lies in its whole.
Span span_of(const Memory& memory);

struct Rectangle {
  /// With each pitch of 0, which means tightly packed, worked out.
  [[nodiscard]] Rectangle with_pitches() const {
    const size_t row = row_pitch != 0 ? row_pitch : region[0];
    return {origin, region, row, slice_pitch != 0 ? slice_pitch : row * region[1]};
  }
  [[nodiscard]] bool is_empty() const { return region[0] == 0 || region[1] == 0 || region[2] == 0; }
  /// The offsets of its first byte and of the one after its last. It must not be empty.
  [[nodiscard]] size_t begin() const;
  [[nodiscard]] size_t end() const;

  Triple origin;
  Triple region;
  size_t row_pitch;
  size_t slice_pitch;
};

/// The part of some memory that a command names. It is what the program passed, and so may be invalid.
struct Region {
  enum class Shape : std::uint8_t {
    linear,     ///< One row of bytes.
    rectangle,  ///< Rows and slices of bytes.
    pixels,     ///< Of an image.
    unknown,    ///< Any part.
  };

  static Region linear(cl_mem buffer, size_t offset, size_t size);
  static Region rectangular(cl_mem buffer, const size_t* origin, const size_t* region, size_t row_pitch,
                            size_t slice_pitch);
  static Region of_image(cl_mem image, const size_t* origin, const size_t* region);
  static Region anywhere_in(cl_mem buffer);
  static Region on_host(const void* bytes, size_t size);
  static Region rectangular_on_host(const void* bytes, const size_t* origin, const size_t* region, size_t row_pitch,
                                    size_t slice_pitch);
  /// For a pointer that may lead to SVM or to the host's own memory.
  static Region at(const void* pointer, size_t size);

  [[nodiscard]] bool counts_bytes() const { return shape == Shape::linear || shape == Shape::rectangle; }
  /// These two are for a linear region. The offset is negative only for an SVM pointer before its allocation.
  [[nodiscard]] size_t offset() const { return box.origin[0]; }
  [[nodiscard]] size_t size() const { return box.region[0]; }
  /// The bytes of the memory's whole that it lies in.
  [[nodiscard]] Span span() const;

  Shape shape = Shape::unknown;
  Rectangle box{};
  std::shared_ptr<Memory> memory;  ///< Null for the host's own memory, and for any that clsan does not know.
  const void* host = nullptr;      ///< Where `box` counts from, only in the host's own memory.
};

}  // namespace clsan::shadow
