#include "programs/builders.h"

#include <algorithm>
#include <list>
#include <map>
#include <thread>
#include <tuple>

#include "compiler/client/builder.h"
#include "compiler/client/cache.h"
#include "config/current.h"
#include "driver/dispatch.h"
#include "driver/platform_devices.h"
#include "programs/background_build.h"
#include "report/symbols/module.h"
#include "support/process_wide.h"

namespace clsan::programs {
namespace {

using namespace std::chrono_literals;
using compiler::Builder;
using Builders = std::list<std::shared_ptr<Builder>>;
using Clock = std::chrono::steady_clock;

constexpr int kMostBuilders = 12;
// A context takes 527 MiB of a GPU with 132 compute units, most of it for the stacks of their threads.
constexpr cl_ulong kContextBytesPerUnit = cl_ulong{4} << 20;
constexpr cl_ulong kShareOfDeviceMemory = 16;
// A builder takes a third of a second to start, which a program with one or two small builds would not repay.
constexpr auto kWaitThatStartsBuilders = 100ms;
constexpr int kTwinsWithoutBuilders = 2;
// The driver makes one context at a time, and those that are begun together all end last.
constexpr auto kTimeBetweenStarts = 100ms;
constexpr auto kLongestBuildToFinishForCache = 250ms;
constexpr auto kPause = 2ms;

Builder::Target target_for(const Device& device) {
  const auto library =
      report::module_holding(reinterpret_cast<std::uintptr_t>(functions_of(device.handle).clGetPlatformInfo));
  const std::vector<cl_device_id> all = platform_devices(device.platform);
  const auto index = static_cast<std::uint32_t>(std::ranges::find(all, device.handle) - all.begin());
  return {library ? library->path : "", index, device.name};
}

bool is_part(Purpose purpose) { return purpose == Purpose::part_ahead || purpose == Purpose::spare_part; }

/// A build that has yet to learn where it is made.
struct Job {
  [[nodiscard]] bool is_awaited() const { return !build || build->is_awaited(); }
  [[nodiscard]] bool is_abandoned() const { return build && build->is_abandoned(); }
  [[nodiscard]] bool is_needed() const { return is_awaited() || purpose == Purpose::probe; }
  /// The least comes first. Of faster twins that is the longest, whose kernel is likely to take the most time too.
  [[nodiscard]] auto rank() const {
    const bool is_expected = purpose == Purpose::part_ahead && build && build->is_expected();
    return std::tuple{!is_needed(), !is_expected, purpose, purpose == Purpose::faster_twin ? -source_size : 0};
  }

  const Builder::Target target;
  const int most_builders;
  const Purpose purpose;
  const std::ptrdiff_t source_size;
  const BuildTurn* const turn;
  const BackgroundBuild* const build = BackgroundBuild::of_this_thread();
  const Clock::time_point since = Clock::now();
  bool is_waiting = true;
  std::shared_ptr<Builder> builder;  ///< If it has got one.
};

/// The builders for devices of one name.
class Crew {
 public:
  void join(Job& job) { line_.push_back(&job); }
  void leave(Job& job) {
    std::erase(line_, &job);
    job.is_waiting = false;
  }

  /// Gives the job a builder, sends it to build in place, or leaves it waiting.
  void serve(Job& job, bool is_driver_busy, bool may_start) {
    take_news(job.target);
    // Here a probe is only compiled, which is quicker than a builder's whole build.
    if (!is_driver_busy && job.purpose == Purpose::probe) return build_in_place(job);
    if (!idle_.empty() && *std::ranges::min_element(line_, {}, &Job::rank) == &job) {
      job.builder = idle_.front();
      busy_.splice(busy_.end(), idle_, idle_.begin());
      return leave(job);
    }
    if (!is_driver_busy && idle_.empty() && job.is_needed()) return build_in_place(job);
    const bool wants_more = is_worth_starting(job);
    // Behind a long build of the program's, other jobs are waiting for the answer of its probe.
    const size_t wanted = job.purpose == Purpose::probe ? job.most_builders : line_.size() + busy_.size();
    if (wants_more && may_start && size() < wanted) start_one(job);
    // The build that keeps the driver busy may be waiting for this one, if that comes from its callback.
    if (size() == 0 && (!is_driver_busy || (wants_more && job.is_needed()))) build_in_place(job);
  }

  void take_back(const std::shared_ptr<Builder>& builder, bool is_usable) {
    if (std::erase(busy_, builder) > 0 && is_usable) idle_.push_back(builder);
  }

  void give_all_to(Builders& others) {
    for (auto* builders : {&starting_, &idle_, &busy_}) others.splice(others.end(), *builders);
  }

 private:
  [[nodiscard]] size_t size() const { return starting_.size() + idle_.size() + busy_.size(); }

  [[nodiscard]] bool is_worth_starting(const Job& job) const {
    if (job.purpose == Purpose::spare_part && !job.is_awaited()) return false;
    return job.purpose == Purpose::part_ahead || job.purpose == Purpose::faster_twin ||
           twins_in_place_ >= kTwinsWithoutBuilders || Clock::now() - job.since >= kWaitThatStartsBuilders;
  }

  void build_in_place(Job& job) {
    twins_in_place_ += job.purpose == Purpose::probe || job.purpose == Purpose::spare_part ? 0 : 1;
    leave(job);
  }

  void start_one(const Job& job) try {
    if (has_failed_ || std::cmp_greater_equal(size(), job.most_builders)) return;
    if (Clock::now() - last_start_ < kTimeBetweenStarts) return;
    last_start_ = Clock::now();
    if (auto builder = Builder::start(job.target, job.most_builders)) starting_.push_back(std::move(builder));
  } catch (const std::system_error&) {
    has_failed_ = true;
  }

  void take_news(const Builder::Target& target) {
    std::erase_if(starting_, [&](const auto& builder) {
      if (!builder->has_news()) return false;
      if (builder->is_ready_for(target)) {
        idle_.push_back(builder);
      } else {
        has_failed_ = true;
      }
      return true;
    });
    std::erase_if(idle_, [](const auto& builder) { return builder->has_news(); });
  }

  Builders starting_;
  Builders idle_;
  Builders busy_;
  std::vector<Job*> line_;
  Clock::time_point last_start_;
  int twins_in_place_ = 0;
  bool has_failed_ = false;  ///< As where the GPU takes the context of only one process.
};

struct Crews {
  /// The jobs of the parent's threads still have shares of their builders, which would keep those from ending.
  void after_fork() {
    std::ranges::for_each(take_builders(), &Builder::disown);
    *this = {};
  }

  Builders take_builders() {
    Builders builders;
    for (auto& [device, crew] : by_device) crew.give_all_to(builders);
    return builders;
  }

  std::map<std::string, Crew> by_device;
  int builds_in_place = 0;
  bool are_dismissed = false;
};

void with_crew_of(const Job& job, const auto& action) {
  ProcessWide<Crews>::with([&](Crews& all) { action(all.by_device[job.target.device_name], all); });
}

void wait_in_line(Job& job) {
  with_crew_of(job, [&](Crew& crew, Crews&) { crew.join(job); });
  while (job.is_waiting && !job.is_abandoned()) {
    with_crew_of(job, [&](Crew& crew, Crews& all) { crew.serve(job, all.builds_in_place > 0, !all.are_dismissed); });
    if (job.is_waiting) std::this_thread::sleep_for(kPause);
  }
  with_crew_of(job, [&](Crew& crew, Crews&) { crew.leave(job); });
}

/// A short build is finished even if nobody needs it any more, and then serves the next run. If it proves long, the
/// cache says so, and no later run waits for it.
bool is_answered(const Job& job, const compiler::BuildRequest& request) {
  const auto end = Clock::now() + kLongestBuildToFinishForCache;
  std::optional<bool> is_known_as_slow;
  while (!job.builder->has_news(10 * kPause)) {
    // Only an exit or a context's release awaits a build that has been abandoned.
    if (!job.is_abandoned() || (job.turn && job.turn->has_successor() && !job.is_awaited())) continue;
    if (!is_known_as_slow) is_known_as_slow = compiler::cache::load("slow", request.source).has_value();
    if (*is_known_as_slow) return false;
    if (Clock::now() >= end) {
      compiler::cache::store("slow", request.source, "");
      return false;
    }
    // No launch has asked for such a part.
    if (is_part(job.purpose) && job.is_awaited()) return false;
  }
  return true;
}

std::optional<compiler::BuiltProgram> build_in_builder(const Job& job, const compiler::BuildRequest& request) {
  job.builder->ask(request);
  const bool has_answer = is_answered(job, request);
  auto built = has_answer ? job.builder->answer() : std::nullopt;
  with_crew_of(job, [&](Crew& crew, Crews&) { crew.take_back(job.builder, has_answer); });
  return built;
}

std::string name_of_this_run() {
  static const auto first_asked = std::chrono::system_clock::now().time_since_epoch().count();
  return std::to_string(first_asked);
}

/// Such a run has left in the cache whatever its launches used instead. A program that is quicker than a builder would
/// otherwise start builders in every run.
bool was_dropped_by_another_run(const compiler::BuildRequest& part) {
  const auto run = compiler::cache::load("dropped", part.source);
  return run && *run != name_of_this_run();
}

}  // namespace

int most_builders(const Device& device) {
  if (!device.quirks.builds_one_program_at_a_time) return 0;
  if (const std::optional<int> chosen = config::current().builders) return *chosen;
  const auto units = query<cl_uint>(driver().clGetDeviceInfo, device.handle, CL_DEVICE_MAX_COMPUTE_UNITS);
  const auto memory = query<cl_ulong>(driver().clGetDeviceInfo, device.handle, CL_DEVICE_GLOBAL_MEM_SIZE);
  const cl_ulong that_fit = memory / kShareOfDeviceMemory / (kContextBytesPerUnit * std::max(units, 1U));
  return static_cast<int>(std::min<cl_ulong>(that_fit, std::min(kMostBuilders, cores_for_builds())));
}

std::optional<compiler::BuiltProgram> ask_builder(const Device& device, const compiler::BuildRequest& request,
                                                  Purpose purpose, const BuildTurn* turn) {
  const int most = most_builders(device);
  if (most == 0) return std::nullopt;
  if (is_part(purpose) && was_dropped_by_another_run(request)) throw BuildAbandoned{};
  Job job{target_for(device), most, purpose, std::ssize(request.source), turn};
  wait_in_line(job);
  if (auto built = job.builder ? build_in_builder(job, request) : std::nullopt) return built;
  // In place, a part that may never be launched would only hold the program up, or crash it as it did its builder.
  if (!job.is_abandoned() && (!is_part(purpose) || job.is_awaited())) return std::nullopt;
  if (is_part(purpose)) compiler::cache::store("dropped", request.source, name_of_this_run());
  throw BuildAbandoned{};
}

BuildInPlace::BuildInPlace() {
  ProcessWide<Crews>::with([](Crews& all) { ++all.builds_in_place; });
}

BuildInPlace::~BuildInPlace() {
  ProcessWide<Crews>::with([](Crews& all) { --all.builds_in_place; });
  // The build may have given the compiler new static objects, which a twin that was ordered earlier uses too.
  stop_builds_at_exit();
}

bool dismiss_builders() noexcept {
  Builders builders;
  ProcessWide<Crews>::with([&](Crews& all) {
    all.are_dismissed = true;
    builders = all.take_builders();
  });
  std::ranges::for_each(builders, &Builder::hang_up);
  std::ranges::for_each(builders, &Builder::await_end);
  return !builders.empty();
}

}  // namespace clsan::programs
