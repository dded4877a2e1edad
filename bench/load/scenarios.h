#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

namespace clsan::load {

using Figures = std::array<double, 3>;

struct Task {
  std::size_t size;
  bool has_bug;  ///< False in the bare run, where the bug would damage the process.
};

struct Scenario {
  std::string_view name;
  std::size_t usual_size;
  const char* unit;
  Figures (*run)(Task);
  std::array<const char*, std::tuple_size_v<Figures>> labels;
  int findings = 0;
};

std::span<const Scenario> scenarios();

}  // namespace clsan::load
