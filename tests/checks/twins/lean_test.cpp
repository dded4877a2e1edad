#include "checks/twins/lean.h"

#include <gtest/gtest.h>

#include "shadow/memory.h"

namespace clsan::twins {
namespace {

bool suits_sub_buffer_at(size_t origin) {
  const auto part = std::make_shared<shadow::Memory>(shadow::MemoryType::sub_buffer);
  part->origin = origin;
  part->size = 64;
  shadow::Argument argument;
  argument.kind = shadow::Argument::Kind::object;
  argument.object = part;
  shadow::Signature signature;
  signature.parameters = {{.kind = shadow::Parameter::Kind::global}};
  return suit_lean_twin(shadow::Arguments{std::vector{argument}}, signature);
}

// No driver of the tests makes such a sub-buffer.
TEST(LeanTwin, TakesNoSubBufferThatBeginsInsideAWordOfItsBitmap) {
  EXPECT_TRUE(suits_sub_buffer_at(128));
  EXPECT_FALSE(suits_sub_buffer_at(132));
}

TEST(LeanTwin, TakesNoGroupWhoseIdsItsCellsCannotTellApart) {
  const compiler::TwinKernelInfo kernel{.shares = true};
  EXPECT_TRUE(can_be_lean_and_deep({}, kernel, {.local = {32, 32, 1}}));
  EXPECT_FALSE(can_be_lean_and_deep({}, kernel, {.local = {32, 32, 2}}));
}

}  // namespace
}  // namespace clsan::twins
