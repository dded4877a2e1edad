#include "shadow/objects.h"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace clsan::shadow {
namespace {

constexpr std::size_t kRemembered = 16384;

std::shared_ptr<Sampler> create(void* handle) {
  auto sampler = std::make_shared<Sampler>();
  sampler->handle = handle;
  add(sampler);
  return sampler;
}

std::weak_ptr<Sampler> create_and_release(void* handle) {
  const auto sampler = create(handle);
  sampler->holds = 0;
  quarantine(sampler);
  return sampler;
}

void release_others(std::size_t count) {
  static char other = 0;
  for (std::size_t made = 0; made < count; ++made) create_and_release(&other);
}

TEST(Quarantine, RemembersTheLatestDeaths) {
  static char handle = 0;
  create_and_release(&handle);
  release_others(kRemembered - 1);
  EXPECT_NE(look_up(ObjectType::sampler, &handle), nullptr);
  release_others(1);
  EXPECT_EQ(look_up(ObjectType::sampler, &handle), nullptr);
}

TEST(Quarantine, RecordEndsWhenItsHandleIsGivenToAnotherObject) {
  static char handle = 0;
  const auto first = create_and_release(&handle);
  EXPECT_FALSE(first.expired());
  const auto second = create(&handle);
  EXPECT_TRUE(first.expired());
  release_others(kRemembered + 1);
  EXPECT_EQ(look_up(ObjectType::sampler, &handle), second);
}

TEST(Quarantine, HandleCountsFromItsLatestDeath) {
  static char handle = 0;
  create_and_release(&handle);
  release_others(10);
  create_and_release(&handle);
  release_others(kRemembered - 1);
  EXPECT_NE(look_up(ObjectType::sampler, &handle), nullptr);
}

TEST(HandleIndex, LendsOnlyTheLiveRecordOfAHandle) {
  static char handle = 0;
  const auto borrowed = [] { return borrow(ObjectType::sampler, &handle); };
  EXPECT_EQ(borrowed(), nullptr);
  create_and_release(&handle);
  EXPECT_EQ(borrowed(), nullptr);
  const auto second = create(&handle);
  EXPECT_EQ(borrowed(), second.get());
  EXPECT_EQ(borrow(ObjectType::memory, &handle), nullptr);
  EXPECT_EQ(borrow(ObjectType::sampler, nullptr), nullptr);
}

TEST(HandleIndex, ObjectsThatItHasNoRoomForAreStillFound) {
  static std::array<char, 10000> handles{};
  std::vector<std::shared_ptr<Kernel>> kernels;
  for (char& handle : handles) {
    kernels.emplace_back(std::make_shared<Kernel>())->handle = &handle;
    add(kernels.back());
  }
  std::size_t missed = 0;
  for (const auto& kernel : kernels) {
    auto* const handle = static_cast<cl_kernel>(kernel->handle);
    ASSERT_EQ(find(handle), kernel);
    const Kernel* borrowed = borrow(handle);
    ASSERT_TRUE(!borrowed || borrowed == kernel.get());
    missed += borrowed ? 0 : 1;
  }
  EXPECT_GT(missed, 0);
  EXPECT_LT(missed, kernels.size());
}

}  // namespace
}  // namespace clsan::shadow
