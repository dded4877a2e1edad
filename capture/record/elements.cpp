#include "capture/record/elements.h"

#include <algorithm>
#include <bit>

#include "driver/image_format.h"

namespace clsan::capture {
namespace {

using shadow::Number;

Scalar scalar_of(const Number& number) {
  const int doublings = std::countr_zero(number.lane_size);
  if (number.of == Number::Class::floating)
    return static_cast<Scalar>(static_cast<int>(Scalar::float16) + doublings - 1);
  const Scalar narrowest = number.of == Number::Class::signed_integer ? Scalar::int8 : Scalar::uint8;
  return static_cast<Scalar>(static_cast<int>(narrowest) + doublings);
}

Field field_for(const std::optional<Number>& number, const std::string& type, std::uint64_t size) {
  if (number) return {.scalar = scalar_of(*number), .lanes = number->lanes, .size = size};
  return {.scalar = type.find('*') == std::string::npos ? Scalar::unknown : Scalar::pointer, .size = size};
}

Field field_for(const compiler::Member& member) {
  Field field = field_for(Number::named(member.built_in), member.type, member.size);
  field.name = member.name;
  field.offset = member.offset;
  // What is neither a number nor an array is an enum or a bool.
  if (field.scalar == Scalar::unknown && !member.type.ends_with(']') && (member.size == 1 || member.size == 4))
    field.scalar = member.size == 1 ? Scalar::uint8 : Scalar::int32;
  return field;
}

/// Members that overlap, as those of a union do, become one field of unknown bytes.
std::vector<Field> fields_of(const compiler::Layout& layout) {
  std::vector<Field> fields;
  for (const compiler::Member& member : layout.members) {
    if (member.offset + member.size > layout.size) return {};
    Field field = field_for(member);
    for (; !fields.empty() && field.offset < fields.back().offset + fields.back().size; fields.pop_back()) {
      const Field& earlier = fields.back();
      const std::uint64_t begin = std::min(earlier.offset, field.offset);
      const std::uint64_t end = std::max(earlier.offset + earlier.size, field.offset + field.size);
      field = {.name = earlier.name.substr(0, earlier.name.rfind('.')), .offset = begin, .size = end - begin};
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace

Argument argument_for(const shadow::Parameter& parameter) {
  Argument argument{.name = parameter.name, .type = parameter.type, .element_size = parameter.size};
  argument.may_write = parameter.may_write;
  if (const compiler::ParameterFacts* facts = parameter.facts) {
    argument.is_recast = facts->is_recast;
    if (facts->layout && facts->layout->size == parameter.size) argument.fields = fields_of(*facts->layout);
  }
  if (argument.fields.empty() && parameter.size > 0)
    argument.fields = {field_for(parameter.number, parameter.type, parameter.size)};
  return argument;
}

void describe_pixels(const Image& image, Argument& argument) {
  struct Channel {
    cl_channel_type type;
    Scalar scalar;
    bool is_normalised = false;
  };
  constexpr auto kChannels = std::to_array<Channel>({{CL_SNORM_INT8, Scalar::int8, true},
                                                     {CL_SNORM_INT16, Scalar::int16, true},
                                                     {CL_UNORM_INT8, Scalar::uint8, true},
                                                     {CL_UNORM_INT16, Scalar::uint16, true},
                                                     {CL_SIGNED_INT8, Scalar::int8},
                                                     {CL_SIGNED_INT16, Scalar::int16},
                                                     {CL_SIGNED_INT32, Scalar::int32},
                                                     {CL_UNSIGNED_INT8, Scalar::uint8},
                                                     {CL_UNSIGNED_INT16, Scalar::uint16},
                                                     {CL_UNSIGNED_INT32, Scalar::uint32},
                                                     {CL_HALF_FLOAT, Scalar::float16},
                                                     {CL_FLOAT, Scalar::float32}});
  argument.element_size = pixel_size({image.channel_order, image.channel_type});
  argument.fields.clear();
  const auto* channel = std::ranges::find(kChannels, image.channel_type, &Channel::type);
  if (channel == kChannels.end() || argument.element_size == 0) return;
  argument.fields = {
      {.scalar = channel->scalar, .size = argument.element_size, .is_normalised = channel->is_normalised}};
}

}  // namespace clsan::capture
