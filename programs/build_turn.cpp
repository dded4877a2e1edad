#include "programs/build_turn.h"

#include <set>
#include <thread>

#include "programs/background_build.h"
#include "programs/build_thread.h"
#include "support/process_wide.h"

namespace clsan::programs {
namespace {

struct TakenTurns {
  void after_fork() { *this = {}; }

  std::set<std::size_t> hashes;
  std::multiset<std::size_t> wanted;  ///< Once for each build that has the turn or waits for it.
};

}  // namespace

BuildTurn::BuildTurn(const std::string& key) : hash_(std::hash<std::string>{}(key)) {
  ProcessWide<TakenTurns>::with([&](TakenTurns& taken) { taken.wanted.insert(hash_); });
  // A thread of the program's may hold a lock that the other build needs.
  while (!take() && is_build_thread) {
    if (BackgroundBuild::of_this_thread()->is_abandoned()) {
      leave();
      throw BuildAbandoned{};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
}

BuildTurn::~BuildTurn() { leave(); }

bool BuildTurn::has_successor() const {
  bool answer = false;
  ProcessWide<TakenTurns>::with([&](TakenTurns& taken) { answer = is_ours_ && taken.wanted.count(hash_) > 1; });
  return answer;
}

void BuildTurn::leave() {
  ProcessWide<TakenTurns>::with([&](TakenTurns& taken) {
    if (is_ours_) taken.hashes.erase(hash_);
    taken.wanted.extract(hash_);
  });
}

bool BuildTurn::take() {
  ProcessWide<TakenTurns>::with([&](TakenTurns& taken) { is_ours_ = taken.hashes.insert(hash_).second; });
  return is_ours_;
}

}  // namespace clsan::programs
