#include "capture/replay/arrays.h"

#include <algorithm>

namespace clsan::capture {
namespace {

Array typed_as(const Argument& argument) {
  Array array{.may_be_written = argument.may_write};
  if (argument.element_size == 0 || argument.fields.empty()) return array;
  array.element_size = argument.element_size;
  array.fields = argument.fields;
  return array;
}

/// One allocation may hold several arrays, so each is taken to end where the next argument points.
Array pointed_to(const Capture& capture, const Argument& pointer) {
  const auto size = static_cast<std::int64_t>(capture.blocks[pointer.block].data_size);
  const std::int64_t start = std::clamp<std::int64_t>(pointer.offset, 0, size);
  std::int64_t end = size;
  bool is_first = true;
  for (const Argument& other : capture.arguments) {
    if (other.kind != Argument::Kind::pointer || other.block != pointer.block) continue;
    if (other.offset > start) end = std::min(end, other.offset);
    is_first &= other.offset >= start;
  }
  Array array = typed_as(pointer);
  array.block = pointer.block;
  array.begin = is_first ? start % array.element_size : start;
  array.end = end;
  array.first_element = -static_cast<std::int64_t>((start - array.begin) / array.element_size);
  return array;
}

}  // namespace

std::vector<Array> arrays_in(const Capture& capture) {
  std::vector<Array> arrays;
  for (std::uint32_t index = 0; index < capture.arguments.size(); ++index) {
    const Argument& argument = capture.arguments[index];
    if (argument.kind == Argument::Kind::pointer) {
      arrays.push_back(pointed_to(capture, argument));
    } else if (argument.kind == Argument::Kind::object) {
      const Object& object = capture.objects[argument.object];
      Array& array = arrays.emplace_back(typed_as(argument));
      array.block = object.block;
      array.begin = object.origin - capture.blocks[object.block].data_offset;
      array.end = array.begin + object.size;
    } else {
      continue;
    }
    arrays.back().argument = index;
  }
  for (std::size_t index = 0; index < capture.blocks.size(); ++index) {
    if (std::ranges::count(arrays, index, &Array::block) == 0)
      arrays.push_back({.block = index, .end = capture.blocks[index].data_size});
  }
  return arrays;
}

Array array_of_value(const Argument& argument) {
  Array array = typed_as(argument);
  array.end = argument.value.bytes.size();
  return array;
}

}  // namespace clsan::capture
