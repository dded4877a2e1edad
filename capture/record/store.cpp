#include "capture/record/store.h"

#include <algorithm>
#include <deque>

#include "config/values.h"
#include "report/reporter.h"
#include "support/process_wide.h"

namespace clsan::capture {
namespace {

// Beyond either, the findings are waited for, after which the copies are of no more use.
constexpr std::uint64_t kBytesWorthAWait = std::uint64_t{64} << 20U;
constexpr size_t kCopiesWorthAWait = 512;
// However small they are.
constexpr size_t kMostCopies = 4096;

struct Store {
  [[nodiscard]] std::uint64_t bytes() const {
    std::uint64_t sum = 0;
    for (const auto& copy : copies) sum += copy->bytes;
    return sum;
  }

  /// A child must neither save its parent's launches nor free what they hold of the driver's.
  void after_fork() {
    inherited.insert(inherited.end(), copies.begin(), copies.end());
    copies.clear();
  }

  std::deque<std::shared_ptr<LaunchCopy>> copies;  ///< The oldest first.
  Copies inherited;
};

using TheStore = ProcessWide<Store>;

constinit ResultWait result_wait = nullptr;

bool may_go(const std::shared_ptr<LaunchCopy>& copy) {
  return copy->is_enqueued && !copy->is_under_way() && !copy->is_pending;
}

template <typename Predicate>
Copies copies_where(Predicate is_wanted) {
  Copies found;
  TheStore::with([&](Store& store) { std::ranges::copy_if(store.copies, std::back_inserter(found), is_wanted); });
  return found;
}

void drop_those_with_results() {
  Copies done = copies_where(may_go);
  // Without capture, no finding will ask for them.
  if (done.empty() || (!config::current().capture.empty() && !result_wait())) return;
  std::ranges::sort(done);
  TheStore::with([&](Store& store) {
    std::erase_if(store.copies,
                  [&](const auto& copy) { return may_go(copy) && std::ranges::binary_search(done, copy); });
  });
}

}  // namespace

void start_store(ResultWait wait_for_results) { result_wait = wait_for_results; }

void keep(std::shared_ptr<LaunchCopy> copy) {
  bool is_kept = false;
  TheStore::with([&](Store& store) {
    store.copies.push_back(std::move(copy));
    is_kept = true;
    if (store.copies.size() <= kMostCopies) return;
    if (const auto oldest = std::ranges::find_if(store.copies, may_go); oldest != store.copies.end())
      store.copies.erase(oldest);
  });
  // The driver is about to write to it.
  if (!is_kept) throw std::bad_alloc{};
}

std::shared_ptr<LaunchCopy> find_copy(const std::string& kernel, std::uint64_t number) {
  // A refused launch gives its number to the next.
  const Copies found =
      copies_where([&](const auto& copy) { return copy->number == number && copy->signature->name == kernel; });
  return found.empty() ? nullptr : found.back();
}

Copies pending_copies() {
  return copies_where([](const auto& copy) { return copy->is_pending.load(); });
}

bool may_wait(const shadow::Context& context) {
  return !in_callback && context.unset_user_events == 0 &&
         copies_where([](const auto& copy) { return copy->is_late && copy->is_under_way(); }).empty();
}

void make_room(LaunchCopy& copy, std::uint64_t bytes, const shadow::Context& context) {
  const std::uint64_t limit = config::current().capture_limit;
  if (copy.bytes + bytes > limit) throw over_limit();
  bool is_crowded = false;
  TheStore::with([&](Store& store) {
    is_crowded = store.copies.size() > kCopiesWorthAWait || store.bytes() + bytes > std::min(limit, kBytesWorthAWait);
  });
  if (is_crowded && may_wait(context)) drop_those_with_results();

  bool fits = false;
  TheStore::with([&](Store& store) {
    std::uint64_t held = store.bytes();
    std::erase_if(store.copies, [&](const auto& older) {
      const bool goes = held + bytes > limit && may_go(older);
      if (goes) held -= older->bytes;
      return goes;
    });
    fits = held + bytes <= limit;
    if (fits) copy.bytes += bytes;
  });
  if (!fits) throw over_limit();
}

Error over_limit() {
  const std::string limit = config::values::CacheSize::format(config::current().capture_limit);
  report::gap(report::Gap::capture_limit, {.values = {limit}});
  return Error{"its inputs would exceed --capture-limit=" + limit};
}

}  // namespace clsan::capture
