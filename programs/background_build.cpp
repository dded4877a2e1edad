#include "programs/background_build.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "programs/build_thread.h"
#include "report/attempt.h"
#include "support/process_wide.h"
#include "support/signals_blocked.h"

namespace clsan::programs {
namespace {

using namespace std::chrono_literals;
using SharedBuild = std::shared_ptr<BackgroundBuild>;

constexpr auto kLongBuild = 5s;
constexpr auto kTimeForThreadToStart = 500ms;
constexpr auto kShortestBuildToJudgeBy = 50ms;
// Compilers recurse deeply, and where the main thread's stack is unlimited a new thread gets only 2 MiB.
constexpr size_t kStackSize = size_t{32} << 20;

constinit thread_local const BackgroundBuild* build_of_thread = nullptr;

class BuildsInContext : public shadow::State {
 public:
  void add(const SharedBuild& build) {
    const std::lock_guard lock{mutex_};
    std::erase_if(builds_, [](const auto& each) {
      const SharedBuild earlier = each.lock();
      return !earlier || earlier->is_done();
    });
    builds_.push_back(build);
  }

  void wait() {
    if (in_callback) return;
    std::unique_lock lock{mutex_};
    const auto builds = builds_;
    lock.unlock();
    for (const auto& each : builds) {
      if (const SharedBuild build = each.lock()) build->wait();
    }
  }

  void retire() override {
    report::attempt([&] { wait(); });
  }

 private:
  ObjectMutex mutex_;
  std::vector<std::weak_ptr<BackgroundBuild>> builds_;
};

}  // namespace

/// The queue of builds. A thread ends when it finds the queue empty.
class BuildThreads {
 public:
  static void add(const SharedBuild& build, bool is_urgent) {
    Shared::with([&](BuildThreads& all) {
      all.queue_.insert(is_urgent ? all.queue_.begin() : all.queue_.end(), build);
      if (is_urgent || all.threads_ < all.limit_) all.start_thread();
    });
  }

  /// Whether a build had to be taken over, and no thread has come for work since.
  static bool are_stuck() {
    bool answer = false;
    Shared::with([&](BuildThreads& all) { answer = all.are_stuck_; });
    return answer;
  }

  /// Makes the build on the caller's thread, unless it has begun.
  static void take_over(const SharedBuild& build) {
    bool is_ours = false;
    Shared::with([&](BuildThreads& all) {
      is_ours = all.begin(build);
      all.are_stuck_ |= is_ours;
    });
    if (!is_ours) return;
    build->perform();
    Shared::with([&](BuildThreads& all) { std::erase(all.begun_, build); });
    build->finish();
  }

  /// Twice as many, so that the next twins are rewritten while the builders work.
  static void keep_busy(int builders) {
    Shared::with([&](BuildThreads& all) {
      all.least_limit_ = std::max(all.least_limit_, 2 * builders);
      all.limit_ = std::max(all.limit_, all.least_limit_);
    });
  }

  static void adapt(bool was_held_up) {
    Shared::with([&](BuildThreads& all) {
      const int adapted = std::min(was_held_up ? all.limit_ / 2 : all.limit_ + 1, cores_for_builds());
      all.limit_ = std::max(adapted, all.least_limit_);
      if (!all.queue_.empty() && all.threads_ < all.limit_) all.start_thread();
    });
  }

  static void stop() {
    std::vector<SharedBuild> begun;
    Shared::with([&](BuildThreads& all) {
      all.queue_.clear();
      begun = all.begun_;
    });
    // A driver may call exit() from a build.
    if (is_build_thread) return;
    for (const SharedBuild& build : begun) {
      if (!build->is_awaited_) build->abandon();
    }
    for (const SharedBuild& build : begun) {
      if (!build->wait()) contain_crashes_of_builds();
    }
    std::optional<pthread_t> last;
    Shared::with([&](BuildThreads& all) { last.swap(all.last_to_end_); });
    if (last) pthread_join(*last, nullptr);
  }

  void after_fork() { *this = {}; }

 private:
  using Shared = ProcessWide<BuildThreads>;

  void start_thread() {
    const SignalsBlocked blocked;
    pthread_attr_t attributes{};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackSize);
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, serve, nullptr) == 0) ++threads_;
    pthread_attr_destroy(&attributes);
  }

  bool begin(const SharedBuild& build) {
    if (!build || build->begun_in_ != 0) return false;
    begun_.push_back(build);
    build->begun_at_ = BackgroundBuild::Clock::now();
    build->begun_in_ = getpid();
    return true;
  }

  SharedBuild begin_next() {
    while (!queue_.empty()) {
      SharedBuild build = queue_.front().lock();
      queue_.pop_front();
      if (begin(build)) return build;
    }
    return nullptr;
  }

  static void* serve(void* /*unused*/) {
    become_build_thread();
    // A driver may need the dynamic linker's lock, which a library's constructor holds while it waits for a build.
    // This call needs it too, so the thread stops here and leaves the build to the one that waits.
    Dl_info unused{};
    dladdr(&kLongBuild, &unused);

    SharedBuild build;
    std::optional<pthread_t> before;
    do {
      if (build) build->perform();
      const SharedBuild done = std::exchange(build, nullptr);
      Shared::with([&](BuildThreads& all) {
        all.are_stuck_ = false;
        std::erase(all.begun_, done);
        if (!done || all.threads_ <= all.limit_) build = all.begin_next();
        if (build) return;
        --all.threads_;
        before = std::exchange(all.last_to_end_, pthread_self());
      });
      if (done) done->finish();
    } while (build);
    if (before) pthread_join(*before, nullptr);
    return nullptr;
  }

  std::deque<std::weak_ptr<BackgroundBuild>> queue_;
  std::vector<SharedBuild> begun_;
  bool are_stuck_ = false;
  int threads_ = 0;
  int least_limit_ = 1;
  int limit_ = std::min(2, cores_for_builds());  ///< An urgent build gets a thread regardless.
  std::optional<pthread_t> last_to_end_;         ///< Each thread joins the one that ended before it.
};

SharedBuild BackgroundBuild::start(const shadow::Context& context, std::string subject, int builders,
                                   std::function<void()> work) {
  auto build = std::make_shared<BackgroundBuild>(std::move(subject), std::move(work));
  context.state<BuildsInContext>().add(build);
  stop_builds_at_exit();
  BuildThreads::keep_busy(builders);
  BuildThreads::add(build, false);
  return build;
}

const BackgroundBuild* BackgroundBuild::of_this_thread() { return build_of_thread; }

BackgroundBuild::BackgroundBuild(std::string subject, std::function<void()> work)
    : subject_(std::move(subject)), work_(std::move(work)) {}

// The work goes before the build counts as done, as it may hold objects of the driver.
void BackgroundBuild::perform() {
  build_of_thread = this;
  report::attempt(std::exchange(work_, nullptr));
  build_of_thread = nullptr;
}

void BackgroundBuild::finish() {
  is_done_.store(true, std::memory_order_release);
  end_.set_value();
}

void BackgroundBuild::expect() {
  if (!is_expected_.exchange(true) && begun_in_ == 0) BuildThreads::add(shared_from_this(), true);
}

bool BackgroundBuild::wait() {
  if (is_done()) return true;
  is_awaited_ = true;
  const auto ends_by = [&](Clock::time_point time) { return ended_.wait_until(time) == std::future_status::ready; };
  if (begun_in_ == 0) {
    BuildThreads::add(shared_from_this(), true);
    if (BuildThreads::are_stuck() || !ends_by(Clock::now() + kTimeForThreadToStart))
      BuildThreads::take_over(shared_from_this());
  }
  if (begun_in_ != getpid()) return is_done();

  const std::chrono::seconds budget{config::current().build_timeout};
  if (budget > kLongBuild && !ends_by(begun_at_ + kLongBuild) && !was_announced_.exchange(true)) {
    report::progress(fmt::format("still building {}; --build-timeout allows it {} seconds", subject_, budget.count()));
  }
  return ends_by(begun_at_ + budget);
}

DriverBuildScope::DriverBuildScope() : worked_before_(time_worked_by_thread()) {
  if (build_of_thread && build_of_thread->is_abandoned()) throw BuildAbandoned{};
}

DriverBuildScope::~DriverBuildScope() {
  const auto taken = std::chrono::steady_clock::now() - start_;
  if (taken >= kShortestBuildToJudgeBy) BuildThreads::adapt(time_worked_by_thread() - worked_before_ < taken * 3 / 4);
}

int cores_for_builds() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return std::clamp(CPU_COUNT(&cores) * 3 / 4, 1, 12);
}

std::chrono::nanoseconds time_worked_by_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

void wait_for_builds(const shadow::Context& context) { context.state<BuildsInContext>().wait(); }

void stop_builds() { report::attempt(BuildThreads::stop); }

// exit() runs the destructors of its thread's variables first, and then the handlers from the newest back.
void stop_builds_at_exit() {
  struct StopsBuilds {
    ~StopsBuilds() { stop_builds(); }
  };
  if (gettid() == getpid()) {
    [[maybe_unused]] static thread_local const StopsBuilds sentinel;
  }
  std::ignore = std::atexit(stop_builds);
}

}  // namespace clsan::programs
