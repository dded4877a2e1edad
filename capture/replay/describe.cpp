#include "capture/replay/describe.h"

#include <fmt/format.h>

#include <cmath>

#include "support/text.h"

namespace clsan::capture {
namespace {

std::string label_of(const Capture& capture, const Array& array) {
  if (!array.argument) return "memory that a stored pointer leads to";
  const std::string& name = capture.arguments[*array.argument].name;
  return name.empty() ? fmt::format("argument {}", *array.argument)
                      : fmt::format("{} (argument {})", name, *array.argument);
}

std::string_view unit_of(const Capture& capture, const Array& array) {
  if (capture.blocks[array.block].kind == Block::Kind::pixels) return "pixel";
  return array.element_size == 1 && array.fields[0].scalar == Scalar::unknown ? "byte" : "element";
}

/// As in "element 5" or "velocity[2] of element 5".
std::string place_of(const Capture& capture, const Difference& difference) {
  const Field& field = difference.field;
  const std::string element =
      fmt::format("{} {}", unit_of(capture, difference.array),
                  difference.array.first_element + static_cast<std::int64_t>(difference.element));
  if (field.size == size_of(field.scalar)) return field.name.empty() ? element : field.name + " of " + element;
  if (!field.name.empty()) return fmt::format("{}[{}] of {}", field.name, difference.lane, element);
  return fmt::format("{} {} of {}", field.scalar == Scalar::unknown ? "byte" : "component", difference.lane, element);
}

std::string share_of(const Capture& capture, const Difference& difference) {
  const Array& array = difference.array;
  if (array.end - array.begin < 2 * array.element_size)
    return fmt::format("The only {} of {} differs.", unit_of(capture, array), label_of(capture, array));
  return fmt::format("{} of the {} of {} {}", difference.elements,
                     counted((array.end - array.begin) / array.element_size, unit_of(capture, array)),
                     label_of(capture, array), difference.elements == 1 ? "differs." : "differ.");
}

}  // namespace

Verdict describe_differences(const Capture& capture, const std::vector<Difference>& differences, const std::string& one,
                             const std::string& other) {
  const Difference& first = differences.front();
  const Array& array = first.array;
  Verdict verdict{.outcome = Verdict::Outcome::different, .arg_index = array.argument, .count = first.elements};
  verdict.offset = static_cast<std::int64_t>(first.position - array.begin) +
                   array.first_element * static_cast<std::int64_t>(array.element_size);
  verdict.message =
      fmt::format("After launch {}, {} of {} is {} {}, and {} {}.", capture.launch, place_of(capture, first),
                  label_of(capture, array), first.one.text(), one, first.other.text(), other);
  if (is_floating(first.field.scalar) && std::isfinite(first.one.value()) && std::isfinite(first.other.value()))
    verdict.message += fmt::format(" They are {} apart.", counted(first.one.ulps_to(first.other), "ulp"));
  for (const Difference& difference : differences) verdict.details.push_back(share_of(capture, difference));
  return verdict;
}

}  // namespace clsan::capture
