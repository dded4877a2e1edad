#include "checks/bounds/witness.h"

#include <gtest/gtest.h>

namespace clsan::bounds {
namespace {

using compiler::Formula;
using Op = Formula::Op;

const shadow::Geometry kLaunch{.global = {1024, 1, 1}};

Formula number(std::int64_t value, std::uint8_t bits = 64, bool is_signed = true) {
  return {Op::constant, bits, is_signed, value};
}

Formula id(int axis = 0) { return {.op = Op::global_id, .value = axis}; }

Formula apply(Op op, const Formula& a, const Formula& b) { return {op, a.bits, a.is_signed, 0, {a, b}}; }

std::optional<std::int64_t> value_of(const Formula& formula) { return evaluate(formula, {{}, kLaunch}, {}); }

compiler::Access read_of(const Formula& index, std::vector<Formula> guards = {}) {
  return {.reads = true, .size = 4, .offset = apply(Op::multiply, index, number(4)), .guards = std::move(guards)};
}

TEST(Formula, UnsignedArithmeticWraps) {
  EXPECT_EQ(value_of(apply(Op::subtract, number(0, 32, false), number(1, 32, false))), UINT32_MAX);
  EXPECT_EQ(value_of(apply(Op::less, number(-1, 64, false), number(1, 64, false))), 0);
  EXPECT_EQ(value_of(apply(Op::shift_left, number(1, 32, false), number(33))), 2);
}

TEST(Formula, WhatIsUndefinedOrUnknownHasNoValue) {
  EXPECT_FALSE(value_of(apply(Op::add, number(INT32_MAX, 32), number(1, 32))));
  EXPECT_FALSE(value_of(apply(Op::divide, number(1), number(0))));
  EXPECT_FALSE(value_of(apply(Op::remainder, number(INT64_MIN), number(-1))));
  EXPECT_FALSE(value_of({.op = Op::argument}));
  EXPECT_FALSE(value_of({.op = Op::local_id}));
}

TEST(Formula, LogicalOperatorsSkipTheirSecondOperand) {
  EXPECT_EQ(value_of(apply(Op::logical_and, number(0), {.op = Op::local_id})), 0);
  EXPECT_EQ(value_of(apply(Op::logical_or, number(7), {.op = Op::local_id})), 1);
}

TEST(Witness, IsTheFirstWorkItemToLeave) {
  const auto witness = witness_outside(read_of(id()), {{}, kLaunch}, {0, 4000});
  ASSERT_TRUE(witness);
  EXPECT_EQ(witness->item[0], 1000);
  EXPECT_EQ(witness->offset, 4000);
}

TEST(Witness, PassesTheGuards) {
  const auto guarded = read_of(id(), {apply(Op::less, id(), number(1000))});
  EXPECT_FALSE(witness_outside(guarded, {{}, kLaunch}, {0, 4000}));
  EXPECT_EQ(reach_of(guarded, {{}, kLaunch})->highest.offset, 3996);
  EXPECT_FALSE(any_witness(read_of(id(), {number(0)}), {{}, kLaunch}));
}

TEST(Witness, IsFoundInsideABorder) {
  const shadow::Geometry square{.dimensions = 2, .global = {16, 16, 1}};
  const auto inside = [](int axis) {
    return apply(Op::logical_and, apply(Op::less, number(0), id(axis)), apply(Op::less, id(axis), number(15)));
  };
  const auto access = read_of(apply(Op::add, apply(Op::multiply, id(1), number(16)), id(0)), {inside(0), inside(1)});
  const auto reach = reach_of(access, {{}, square});
  ASSERT_TRUE(reach);
  EXPECT_EQ(reach->lowest.item, (Item{1, 1, 0}));
  EXPECT_EQ(reach->highest.item, (Item{14, 14, 0}));
}

}  // namespace
}  // namespace clsan::bounds
