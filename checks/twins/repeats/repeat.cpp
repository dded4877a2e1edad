// Each data-oblivious kernel function remembers its recent shapes, and each shape its recent precedents. A shape gets
// its first precedent at its second launch, so a kernel whose sizes never recur pays for no snapshots.

#include "checks/twins/repeats/repeat.h"

#include <algorithm>
#include <bit>
#include <list>
#include <map>

#include "checks/twins/standing.h"
#include "driver/callback.h"

namespace clsan::twins {
namespace {

constexpr size_t kMostShapes = 64;
constexpr size_t kMostPrecedents = 16;
// A shape has this many precedents under way at most. After as many, it gets one more in so many launches.
constexpr std::uint64_t kFirstPrecedents = 4;
constexpr std::uint64_t kLaunchesForPrecedent = 8;

/// The first element that passes the test, which becomes the first of all. Null if there is none.
template <typename Element>
Element* bring_to_front(std::list<Element>& list, const auto& test) {
  const auto found = std::ranges::find_if(list, test);
  if (found == list.end()) return nullptr;
  list.splice(list.begin(), list, found);
  return &list.front();
}

template <typename Element>
Element& add_to_front(std::list<Element>& list, Element element, size_t most) {
  if (list.size() == most) list.pop_back();
  return list.emplace_front(std::move(element));
}

/// A deep twin can miss a race in one order of execution and find it in another, so the launches 4, 16, 64 and so on of
/// each shape run it in any case.
bool is_rechecked(std::uint64_t launch) { return std::has_single_bit(launch) && std::countr_zero(launch) % 2 == 0; }

}  // namespace

struct Repeat::ShapeHistory {
  [[nodiscard]] size_t count_pending() const {
    return std::ranges::count(precedents, Precedent::State::pending, &Precedent::state);
  }

  /// A clean precedent that serves a launch with these operands, or null.
  std::shared_ptr<Precedent> follow(const std::vector<Operand>& operands) {
    const auto* found = bring_to_front(precedents, [&](const auto& each) {
      return each->state() == Precedent::State::clean && each->serves(operands);
    });
    return found ? *found : nullptr;
  }

  [[nodiscard]] std::shared_ptr<Precedent> latest_clean() const {
    const auto found = std::ranges::find(precedents, Precedent::State::clean, &Precedent::state);
    return found == precedents.end() ? nullptr : *found;
  }

  /// Whether one that would serve it has yet to finish.
  [[nodiscard]] bool awaits(const std::vector<Operand>& operands) const {
    return std::ranges::any_of(precedents, [&](const auto& each) {
      return each->state() == Precedent::State::pending && each->has_operands(operands);
    });
  }

  /// Null if there have been enough for now.
  std::shared_ptr<Precedent> add_precedent(const std::vector<Operand>& operands) {
    if (count_pending() >= kFirstPrecedents || precedents_made >= kFirstPrecedents + launches / kLaunchesForPrecedent) {
      return nullptr;
    }
    ++precedents_made;
    return add_to_front(precedents, std::make_shared<Precedent>(operands), kMostPrecedents);
  }

  Shape shape;
  std::uint64_t launches = 0;
  std::uint64_t precedents_made = 0;
  std::list<std::shared_ptr<Precedent>> precedents;  ///< The last to be followed comes first.
};

struct Repeat::History {
  compiler::Obliviousness oblivious;  ///< It never changes.
  std::list<ShapeHistory> shapes;     ///< The latest comes first.
  std::uint64_t launches = 0;
  std::uint64_t work = 0;
};

/// Of a signature, so that kernel objects may come and go.
struct Repeat::Histories : shadow::State {
  History* find(cl_device_id device) {
    const std::lock_guard lock{mutex};
    const auto found = by_device.find(device);
    return found == by_device.end() ? nullptr : &found->second;
  }

  ObjectMutex mutex;
  std::map<cl_device_id, History> by_device;  ///< Only those on which the kernel is oblivious.
  std::atomic<bool> awaits_precedent{false};
};

Repeat::Repeat(const shadow::Kernel& kernel, const Device& device, const shadow::Geometry& geometry)
    : kernel_(kernel), device_(device), geometry_(geometry) {
  auto* histories = kernel.signature->find_state<Histories>();
  if (History* history = histories ? histories->find(device.handle) : nullptr) consult(*history);
}

Repeat::~Repeat() {
  if (own_) own_->give_up();
}

void Repeat::consult(History& history) {
  const Standing& standing = Standing::of(*kernel_.signature);
  if (standing.has_faulted || standing.relies_on_warps) return;
  // With a user event still to be set, a command that is enqueued later may run earlier.
  if (kernel_.program->context->may_await_user_event()) return;
  auto& histories = kernel_.signature->state<Histories>();
  if (histories.awaits_precedent.exchange(false) && !in_callback) shadow::deliver_snapshots();
  std::optional<ShapedLaunch> launch = shape_of(kernel_, geometry_, history.oblivious);
  if (!launch) return;
  operands_ = std::move(launch->operands);

  const std::lock_guard lock{histories.mutex};
  ShapeHistory* same = bring_to_front(history.shapes, [&](const auto& each) { return each.shape == launch->shape; });
  if (!same) {
    add_to_front(history.shapes, {.shape = std::move(launch->shape), .launches = 1}, kMostShapes);
    return;
  }
  ++same->launches;
  const bool is_oblivious = !history.oblivious.needs_written_buffers || launch->reads_only_written_bytes;
  const std::shared_ptr<Precedent> followed = is_oblivious ? same->follow(operands_) : nullptr;
  guide_ = followed ? followed : same->latest_clean();
  const bool is_awaited = !followed && same->awaits(operands_);
  if (!followed && !is_awaited && !in_callback) own_ = same->add_precedent(operands_);
  const bool has_pending = same->count_pending() > 0;
  if (has_pending) histories.awaits_precedent = true;

  const bool is_hopeful = followed || (is_awaited && is_oblivious) || (has_pending && !guide_);
  if (!is_hopeful) return;
  history.work += std::max<std::uint64_t>(geometry_.work_items(), launch->words);
  prospect_ = {.is_hopeful = true,
               .is_trusted = followed && !is_rechecked(same->launches),
               .launches = ++history.launches,
               .work = history.work};
}

void Repeat::mark_writes(shadow::Command& command) const {
  for (size_t index = 0; index < operands_.size(); ++index)
    mark_written(command, operands_[index].whole, guide_->writes_to(operands_, index));
}

void Repeat::before_deep_twin(shadow::Command& command, const TwinKernel& twin) {
  const auto& oblivious = twin.facts().oblivious;
  if (!oblivious) return;
  auto& histories = kernel_.signature->state<Histories>();
  std::unique_lock lock{histories.mutex};
  const auto [entry, is_first] = histories.by_device.try_emplace(device_.handle, *oblivious);
  lock.unlock();
  if (is_first) consult(entry->second);
  if (own_ && !std::exchange(is_watched_, true)) own_->watch_start(command);
}

void Repeat::after_deep_twin(const shadow::Command& command, const TwinKernel& twin) {
  if (own_ && is_watched_) std::exchange(own_, nullptr)->watch_end(command, twin);
  // The next kernel may then follow its own precedent, though this launch could not.
  for (size_t index = 0; guide_ && index < operands_.size(); ++index) {
    const Operand& operand = operands_[index];
    note_written(*operand.whole, operand.initialisation.epoch, guide_->writes_to(operands_, index));
  }
}

}  // namespace clsan::twins
