#include "programs/build_turn.h"

#include <set>
#include <thread>

#include "programs/background_build.h"
#include "programs/build_thread.h"
#include "support/process_wide.h"

namespace clsan::programs {
namespace {

struct TakenTurns {
  void after_fork() { hashes.clear(); }

  std::set<std::size_t> hashes;
};

}  // namespace

BuildTurn::BuildTurn(const std::string& key) : hash_(std::hash<std::string>{}(key)) {
  // A thread of the program's may hold a lock that the other build needs.
  while (!take() && is_build_thread) {
    if (BackgroundBuild::of_this_thread()->is_abandoned()) throw BuildAbandoned{};
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
}

BuildTurn::~BuildTurn() {
  if (is_ours_) ProcessWide<TakenTurns>::with([&](TakenTurns& taken) { taken.hashes.erase(hash_); });
}

bool BuildTurn::take() {
  ProcessWide<TakenTurns>::with([&](TakenTurns& taken) { is_ours_ = taken.hashes.insert(hash_).second; });
  return is_ours_;
}

}  // namespace clsan::programs
