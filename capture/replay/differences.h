#pragma once

#include <span>

#include "capture/replay/arrays.h"
#include "capture/replay/device_memory.h"
#include "capture/replay/numbers.h"

namespace clsan::capture {

/// The first number of an array that differs by more than rounding explains. One that may be padding comes last.
struct Difference {
  /// Whether it lies in a union or an array of structs, where padding cannot be told from data.
  [[nodiscard]] bool may_be_padding() const { return field.scalar == Scalar::unknown && !field.name.empty(); }

  Array array;
  Field field;
  std::uint64_t position = 0;  ///< In the block's data.
  std::uint64_t element = 0;
  std::uint64_t lane = 0;
  Number one{};
  Number other{};
  std::uint64_t elements = 0;  ///< How many differ in all.
};

/// Tells real differences between two runs of a launch from those of rounding. differences.cpp explains how.
class Comparer {
 public:
  /// How many runs perturb() takes.
  static constexpr unsigned kRuns = 5;

  Comparer(const Capture& capture, std::uint64_t tolerance);

  /// One for each array that has any. `perturbed` has the outputs of the runs that perturb() prepared, on the device
  /// that gave `one`, and perhaps of further runs that were moved as much. It may be empty.
  [[nodiscard]] std::vector<Difference> between(const Contents& one, const Contents& other,
                                                const std::vector<Contents>& perturbed = {}) const;

  /// Moves each floating-point input a little. Run 0 leaves them as they are.
  void perturb(Capture& inputs, unsigned run) const;

  /// By how many ulps a number of that type is moved at most.
  [[nodiscard]] std::int64_t perturbation_of(Scalar floating) const;

 private:
  [[nodiscard]] std::uint64_t tolerance_for(Scalar floating) const;
  [[nodiscard]] bool are_close(Number one, Number other, long double noise) const;
  [[nodiscard]] bool hide_close_floats(const std::string& one, const std::string& other, std::uint64_t position) const;
  [[nodiscard]] long double noise_in(const Array& array, const Field& field, const Contents& outputs,
                                     std::span<const Contents> perturbed) const;
  [[nodiscard]] std::optional<Difference> in_array(const Array& array, const Contents& one, const Contents& other,
                                                   std::span<const Contents> perturbed) const;

  const Capture& capture_;
  std::vector<Array> arrays_;
  std::uint64_t tolerance_;
};

}  // namespace clsan::capture
