#include "checks/bounds/interval.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace clsan::bounds {
namespace {

using compiler::Formula;
using Op = Formula::Op;

const shadow::Geometry kLaunch{
    .dimensions = 2, .offset = {3, 0, 0}, .global = {12, 4, 1}, .local = {4, 2, 1}, .has_local = true};

/// Formulas that are well typed, as the compiler's are.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Formula type() { return {.bits = pick<std::uint8_t>({8, 32, 32, 64}), .is_signed = pick({true, false})}; }

  Formula value(Formula typed, int depth) {
    if (depth == 0 && pick({true, false})) {
      typed.value = pick<std::int64_t>({0, 1, 2, 3, 5, 9, 40, -1, -4, 127, INT32_MAX, INT64_MAX});
      return typed;
    }
    if (depth == 0) {
      const Op id = pick({Op::global_id, Op::global_id, Op::local_id, Op::group_id, Op::global_size, Op::num_groups});
      return with(typed, Op::convert, {{id, 64, false, pick({0, 0, 1, 2})}});
    }
    const Op op =
        pick({Op::convert, Op::negate, Op::complement, Op::select, Op::add, Op::add, Op::subtract, Op::multiply,
              Op::divide, Op::remainder, Op::shift_left, Op::shift_right, Op::bit_and, Op::bit_or, Op::min, Op::max});
    const auto operand = [&] { return value(typed, pick({0, depth - 1})); };
    if (op == Op::convert) return with(typed, op, {value(type(), depth - 1)});
    if (op == Op::select) return with(typed, op, {guard(operand()), operand(), operand()});
    return op < Op::add ? with(typed, op, {operand()}) : with(typed, op, {operand(), operand()});
  }

  /// A condition on the subject or on a part of it.
  Formula guard(const Formula& subject) {
    if (!subject.operands.empty() && pick({true, false, false})) return guard(subject.operands.back());
    const Op op = pick({Op::less, Op::less, Op::less_equal, Op::equal, Op::not_equal, Op::logical_not, Op::logical_and,
                        Op::logical_or});
    if (op == Op::logical_not) return {op, 32, true, 0, {guard(subject)}};
    if (op >= Op::logical_and) return {op, 32, true, 0, {guard(subject), guard(subject)}};
    const Formula common = type();
    std::vector sides{with(common, Op::convert, {subject}), value(common, 0)};
    std::ranges::shuffle(sides, random_);
    return {op, 32, true, 0, sides};
  }

 private:
  static Formula with(const Formula& typed, Op op, std::vector<Formula> operands) {
    return {op, typed.bits, typed.is_signed, 0, std::move(operands)};
  }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::mt19937 random_;
};

TEST(Interval, HoldsTheValueOfEveryWorkItemThatPassesTheGuards) {
  const Inputs inputs{{}, kLaunch};
  int narrowed_by_guards = 0;
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    Generator generator{seed};
    const Formula formula = generator.value(generator.type(), static_cast<int>(seed % 4));
    const std::vector guards{generator.guard(formula), generator.guard(formula)};
    const Interval interval = interval_of(formula, guards, inputs);
    narrowed_by_guards += interval.holds(interval_of(formula, {}, inputs)) ? 0 : 1;
    for (std::uint64_t index = 0; index < kLaunch.work_items(); ++index) {
      const Item item{index % kLaunch.global[0], index / kLaunch.global[0], 0};
      const auto passes = [&](const Formula& guard) { return evaluate(guard, inputs, item).value_or(0) != 0; };
      const auto bits = evaluate(formula, inputs, item);
      if (!bits || !std::ranges::all_of(guards, passes)) continue;
      const Wide value = formula.is_signed ? Wide{*bits} : Wide{static_cast<std::uint64_t>(*bits)};
      ASSERT_TRUE(interval.holds({value, value})) << "seed " << seed << ", work-item " << index;
    }
  }
  EXPECT_GT(narrowed_by_guards, 2000);
}

}  // namespace
}  // namespace clsan::bounds
