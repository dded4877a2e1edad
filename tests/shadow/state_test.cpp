#include "shadow/state.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace clsan::shadow {
namespace {

template <int Which>
struct Count : State {
  void retire() override { value = -1; }

  std::atomic<int> value{0};
};

TEST(State, EachTypeHasItsOwnSlot) {
  const Stateful<8> record;
  EXPECT_EQ(record.find_state<Count<0>>(), nullptr);
  record.state<Count<0>>().value = 5;
  record.state<Count<1>>().value = 7;
  EXPECT_EQ(record.find_state<Count<0>>()->value, 5);
  EXPECT_EQ(record.state<Count<1>>().value, 7);
}

TEST(State, RetiringReachesEverySlotAndKeepsIt) {
  const Stateful<8> record;
  const auto& first = record.state<Count<0>>();
  const auto& second = record.state<Count<1>>();
  record.retire_states();
  EXPECT_EQ(first.value + second.value, -2);
  EXPECT_EQ(record.find_state<Count<0>>(), &first);
}

TEST(State, DiesWithItsRecord) {
  struct Holder : State {
    std::shared_ptr<int> held;
  };
  const auto held = std::make_shared<int>();
  Stateful<8>{}.state<Holder>().held = held;
  EXPECT_EQ(held.use_count(), 1);
}

TEST(State, ThreadsThatAskAtOnceShareOneSlot) {
  const std::vector<Stateful<8>> records(20000);
  const auto count = [&] {
    for (const Stateful<8>& record : records) ++record.state<Count<0>>().value;
  };
  std::jthread other{count};
  count();
  other.join();
  for (const Stateful<8>& record : records) ASSERT_EQ(record.state<Count<0>>().value, 2);
}

}  // namespace
}  // namespace clsan::shadow
