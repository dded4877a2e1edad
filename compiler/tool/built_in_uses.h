#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace clsan::compiler {

/// What one of OpenCL's built-in functions does with a pointer argument, which it never keeps.
struct PointerUse {
  enum class Extent : std::uint8_t {
    element,  ///< The one it points to.
    vector,   ///< `lanes` elements, `stride` elements on for each unit of the argument before it.
    copy,     ///< As many elements as the third argument says.
    unknown,
  };

  bool reads = false;
  bool writes = false;
  Extent extent = Extent::element;
  unsigned lanes = 1;
  unsigned stride = 1;
  bool write_is_conditional = false;
};

/// Absent for a function that is not known.
std::optional<PointerUse> pointer_use(std::string_view function, unsigned argument);

/// Whether it hands on its arguments' bits without regard to their meaning.
bool only_moves_bits(std::string_view function);

}  // namespace clsan::compiler
