#pragma once

#include "capture/format/capture.h"

namespace clsan::capture {

/// Elements of one type in a block's data.
struct Array {
  /// Calls `visit` with the position, in the data, of each number of the field, and with its element and its lane.
  template <typename Visit>
  void for_each_number(const Field& field, Visit visit) const {
    const std::uint64_t size = size_of(field.scalar);
    const std::uint64_t slots = field.size / size;
    for (std::uint64_t element = 0; element < (end - begin) / element_size; ++element) {
      for (std::uint64_t slot = 0; slot < slots; ++slot) {
        if (field.lanes != 3 || slot % 4 != 3)
          visit(begin + element * element_size + field.offset + slot * size, element, slot);
      }
    }
  }

  std::size_t block = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t element_size = 1;
  std::vector<Field> fields{{.size = 1}};
  std::optional<std::uint32_t> argument;  ///< Absent for memory that only stored pointers lead to.
  std::int64_t first_element = 0;         ///< Negative where a pointer argument has elements before it.
  bool may_be_written = true;
};

/// What each argument leads to, in their order, and then the other SVM.
std::vector<Array> arrays_in(const Capture& capture);

/// The same for the bytes of an argument that is a value.
Array array_of_value(const Argument& argument);

}  // namespace clsan::capture
