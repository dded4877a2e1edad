// Two correct drivers round differently: one fuses a multiply and an add, or has another sine. A result then differs by
// a few units in the last place (ulps) of the numbers that it was made from, which after a cancellation is many of its
// own. In a dot product, for example:
//
//   1e6 * 1.1 - 1e6 * 1.1    is 0 on one device, and 0.024 on another that fuses
//
// So two numbers count as the same if they are within the tolerance, in ulps, of either of them or of the array's
// typical result. They also do if moving the launch's inputs by the tolerance would change that number, or the array's
// typical one, as much. To learn that, the launch is run again with every floating-point input moved by a sixteenth of
// the tolerance.

#include "capture/replay/differences.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "capture/replay/build.h"

namespace clsan::capture {
namespace {

constexpr std::uint64_t kShareOfTolerance = 16;
// For native_ functions and relaxed maths, to which OpenCL allows some thousands of ulps.
constexpr std::uint64_t kWideningForApproximations = 16;
// A half has only 1,024 steps from one power of two to the next.
constexpr std::uint64_t kNarrowingForHalves = 128;

double median_of(std::vector<double> numbers) {
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + static_cast<std::ptrdiff_t>((numbers.size() - 1) / 2);
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

bool is_within_response(Number one, Number other, std::span<const Contents> perturbed, const Array& array,
                        std::uint64_t position) {
  const long double distance = std::abs(one.value() - other.value());
  return std::ranges::any_of(perturbed, [&](const Contents& outputs) {
    const long double moved = Number::at(outputs[array.block], position, one.scalar).value();
    // The inputs lie at the edge of a function's domain or of the type's range.
    if (std::isfinite(moved) != std::isfinite(one.value())) return true;
    return distance <= kShareOfTolerance * std::abs(moved - one.value());
  });
}

}  // namespace

Comparer::Comparer(const Capture& capture, std::uint64_t tolerance)
    : capture_(capture), arrays_(arrays_in(capture)), tolerance_(std::min<std::uint64_t>(tolerance, UINT32_MAX)) {
  if (capture.approximates || has_relaxed_math(capture.program)) tolerance_ *= kWideningForApproximations;
}

std::uint64_t Comparer::tolerance_for(Scalar floating) const {
  return floating == Scalar::float16 ? (tolerance_ + kNarrowingForHalves - 1) / kNarrowingForHalves : tolerance_;
}

std::int64_t Comparer::perturbation_of(Scalar floating) const {
  return static_cast<std::int64_t>(std::max<std::uint64_t>(tolerance_for(floating) / kShareOfTolerance, 1));
}

bool Comparer::are_close(Number one, Number other, long double noise) const {
  const long double a = one.value();
  const long double b = other.value();
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  const std::uint64_t ulps = tolerance_for(one.scalar);
  if (one.ulps_to(other) <= ulps) return true;
  // A device may flush subnormals to zero.
  return ulps > 0 && std::abs(a - b) <= std::max(smallest_normal(one.scalar), noise);
}

/// For bytes whose type is not known. Small integers read as subnormals, and so pass for no floats.
bool Comparer::hide_close_floats(const std::string& one, const std::string& other, std::uint64_t position) const {
  return std::ranges::any_of(std::array{Scalar::float32, Scalar::float64}, [&](Scalar scalar) {
    const std::uint64_t start = position - position % size_of(scalar);
    if (start + size_of(scalar) > one.size()) return false;
    const Number number = Number::at(one, start, scalar);
    const long double size = std::abs(number.value());
    return size > 0x1p-60L && size < 0x1p60L && are_close(number, Number::at(other, start, scalar), 0);
  });
}

/// The difference that rounding explains anywhere in the field. It goes by medians, which a few sentinels such as
/// FLT_MAX cannot sway, over the numbers that the launch changed.
long double Comparer::noise_in(const Array& array, const Field& field, const Contents& outputs,
                               std::span<const Contents> perturbed) const {
  std::vector<double> sizes;
  std::vector<std::vector<double>> responses(perturbed.size());
  array.for_each_number(field, [&](std::uint64_t position, std::uint64_t, std::uint64_t) {
    const auto number_in = [&](const std::string& bytes) { return Number::at(bytes, position, field.scalar); };
    const Number result = number_in(outputs[array.block]);
    if (result.bits == number_in(capture_.blocks[array.block].data.bytes).bits || !std::isfinite(result.value()))
      return;
    sizes.push_back(static_cast<double>(std::abs(result.value())));
    for (std::size_t run = 0; run < perturbed.size(); ++run) {
      const long double response = number_in(perturbed[run][array.block]).value() - result.value();
      if (std::isfinite(response)) responses[run].push_back(static_cast<double>(std::abs(response)));
    }
  });
  long double noise = tolerance_for(field.scalar) * epsilon_of(field.scalar) * median_of(std::move(sizes));
  for (std::vector<double>& of_run : responses)
    noise = std::max<long double>(noise, kShareOfTolerance * median_of(std::move(of_run)));
  return noise;
}

std::optional<Difference> Comparer::in_array(const Array& array, const Contents& one, const Contents& other,
                                             std::span<const Contents> perturbed) const {
  const std::string& ones = one[array.block];
  const std::string& others = other[array.block];
  if (!array.may_be_written || ones == others) return std::nullopt;
  const bool is_recast = array.argument && capture_.arguments[*array.argument].is_recast;
  std::optional<Difference> first;
  std::vector<bool> differs((array.end - array.begin) / array.element_size);
  for (const Field& field : array.fields) {
    if (field.scalar == Scalar::pointer) continue;
    const bool may_be_rounded =
        tolerance_ > 0 && !is_floating(field.scalar) && (field.is_normalised || capture_.rounds_floats);
    const long double noise = is_floating(field.scalar) ? noise_in(array, field, one, perturbed) : 0;
    std::optional<Difference> in_field;
    array.for_each_number(field, [&](std::uint64_t position, std::uint64_t element, std::uint64_t lane) {
      const Number a = Number::at(ones, position, field.scalar);
      const Number b = Number::at(others, position, field.scalar);
      if (a.bits == b.bits || (is_floating(field.scalar) && are_close(a, b, noise))) return;
      if (may_be_rounded && std::abs(a.value() - b.value()) <= 1) return;
      if ((is_recast || field.scalar == Scalar::unknown) && hide_close_floats(ones, others, position)) return;
      if (is_within_response(a, b, perturbed, array, position)) return;
      differs[element] = true;
      if (!in_field) in_field = {array, field, position, element, lane, a, b};
    });
    const auto rank = [](const Difference& it) { return std::pair{it.may_be_padding(), it.position}; };
    if (in_field && (!first || rank(*in_field) < rank(*first))) first = std::move(in_field);
  }
  if (first) first->elements = std::ranges::count(differs, true);
  return first;
}

std::vector<Difference> Comparer::between(const Contents& one, const Contents& other,
                                          const std::vector<Contents>& perturbed) const {
  // Results that vary with the same inputs, as those of a race do, say nothing of the response to other inputs.
  const bool is_steady = !perturbed.empty() && between(one, perturbed.front()).empty();
  std::vector<Difference> differences;
  for (const Array& array : arrays_) {
    if (auto found =
            in_array(array, one, other, is_steady ? std::span{perturbed}.subspan(1) : std::span<const Contents>{}))
      differences.push_back(std::move(*found));
  }
  return differences;
}

void Comparer::perturb(Capture& inputs, unsigned run) const {
  if (run == 0) return;
  // Two runs move each number in opposite ways, so that one of them crosses any threshold that it lies at.
  std::mt19937_64 random{(run + 1) / 2};
  const std::int64_t way = run % 2 == 0 ? 1 : -1;
  const auto move = [&](const Array& array, std::string& bytes) {
    for (const Field& field : array.fields) {
      if (!is_floating(field.scalar)) continue;
      const std::int64_t most = perturbation_of(field.scalar);
      std::uniform_int_distribution<std::int64_t> steps{(most + 1) / 2, most};
      array.for_each_number(field, [&](std::uint64_t position, std::uint64_t, std::uint64_t) {
        const std::int64_t sign = random() % 2 == 0 ? way : -way;
        Number::at(bytes, position, field.scalar).moved(sign * steps(random)).store(bytes, position);
      });
    }
  };
  for (const Array& array : arrays_) move(array, inputs.blocks[array.block].data.bytes);
  for (Argument& argument : inputs.arguments) move(array_of_value(argument), argument.value.bytes);
}

}  // namespace clsan::capture
