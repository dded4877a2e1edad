#include "checks/redzones/writers.h"

#include <algorithm>
#include <mutex>

namespace clsan::redzones {
namespace {

// These two bound the searches that each launch makes.
constexpr size_t kMostUnscanned = 256;  // Allocations.
constexpr size_t kMostSuspects = 64;    // Of one allocation.
constexpr size_t kMostConcurrent = 8;
constexpr size_t kFirstCapacity = 16;
constexpr std::uint64_t kNotCleared = UINT64_MAX;

/// An allocation's latest writers in each queue, which last until their scans are collected.
struct LatestWriters : shadow::State {
  struct Latest {
    const void* queue;
    std::weak_ptr<Writers::Writer> writer;
  };

  ObjectMutex mutex;  ///< Also guards the suspects and `concurrent` in each of the allocation's writers.
  std::vector<Latest> all;
};

}  // namespace

/// Those that one scan of one allocation may blame in its own queue.
struct Suspects {
  std::vector<Suspect> all;
  std::atomic<std::uint64_t> cleared_in{kNotCleared};  ///< The collection in which that scan came back clean.
};

struct Writers::Writer {
  std::shared_ptr<Suspects> suspects = std::make_shared<Suspects>();  ///< None when it is the host.
  std::shared_ptr<const shadow::Memory> of_host;
  report::Stack host_stack;
  std::vector<std::shared_ptr<const Suspects>> concurrent;
  std::atomic<bool> sealed{false};
};

namespace {

void add_concurrent(Writers::Writer& writer, const Writers::Writer& other) {
  std::erase_if(writer.concurrent, [](const auto& earlier) { return earlier->cleared_in != kNotCleared; });
  if (writer.concurrent.size() < kMostConcurrent) writer.concurrent.push_back(other.suspects);
}

std::shared_ptr<Writers::Writer> open_writer(const shadow::Allocation& allocation, const Writers::Origin& origin) {
  // Under make_shared, the weak pointer below would keep its memory for as long as the allocation lasts.
  std::shared_ptr<Writers::Writer> writer = std::make_unique<Writers::Writer>();
  auto& latest = allocation.state<LatestWriters>();
  const std::lock_guard lock{latest.mutex};
  std::erase_if(latest.all, [](const LatestWriters::Latest& each) { return each.writer.expired(); });
  size_t in_this_queue = 0;
  for (const auto& [queue, known] : latest.all) {
    if (queue == origin.queue) ++in_this_queue;
    const auto earlier = queue != origin.queue || origin.out_of_order ? known.lock() : nullptr;
    if (!earlier || earlier->sealed) continue;
    add_concurrent(*writer, *earlier);
    add_concurrent(*earlier, *writer);
  }
  if (in_this_queue == kMostConcurrent)
    latest.all.erase(std::ranges::find(latest.all, origin.queue, &LatestWriters::Latest::queue));
  latest.all.push_back({origin.queue, writer});
  return writer;
}

}  // namespace

Writers Writers::of_host(const std::vector<std::shared_ptr<shadow::Memory>>& memories) {
  const report::Stack stack = report::Stack::capture();
  Writers all;
  for (const auto& memory : memories) {
    auto writer = std::make_shared<Writer>();
    writer->of_host = memory;
    writer->host_stack = stack;
    all.append({memory->allocation, std::move(writer)});
  }
  return all;
}

bool Writers::is_only_written_by_host(const shadow::Memory& memory) {
  if (memory.memory_type != shadow::MemoryType::svm || !memory.is_fine_grained()) return false;
  auto& latest = memory.allocation->state<LatestWriters>();
  const std::lock_guard lock{latest.mutex};
  return std::ranges::all_of(latest.all, [](const LatestWriters::Latest& each) { return each.writer.expired(); });
}

const Writers::Entry* Writers::find(const shadow::Allocation& allocation) const {
  const auto found = std::find(allocations_.begin(), allocations_.end(), &allocation);
  return found == allocations_.end() ? nullptr : &entries_[static_cast<size_t>(found - allocations_.begin())];
}

const Writers::Entry& Writers::append(Entry entry) {
  // The two lists stay in step even if memory runs out.
  if (entries_.size() == entries_.capacity()) {
    const size_t capacity = 2 * entries_.size() + kFirstCapacity;
    allocations_.reserve(capacity);
    entries_.reserve(capacity);
  }
  const Entry& added = entries_.emplace_back(std::move(entry));
  allocations_.push_back(added.allocation.get());
  return added;
}

bool Writers::include_released() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) {
    const std::vector<Suspect>& suspects = entry.writer->suspects->all;
    return !suspects.empty() && !suspects.front().memory->whole().alive();
  });
}

bool Writers::have_concurrent() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) {
    const std::lock_guard lock{entry.allocation->state<LatestWriters>().mutex};
    return !entry.writer->concurrent.empty();
  });
}

bool Writers::must_precede(const std::vector<Target>& targets, bool is_excluded, bool is_alone) const {
  const auto cannot_join = [&](const Target& target) {
    const Entry* entry = find(*target.memory->allocation);
    return entry &&
           (is_alone || entry->is_excluded != is_excluded || entry->writer->suspects->all.size() >= kMostSuspects);
  };
  return entries_.size() >= kMostUnscanned || std::ranges::any_of(targets, cannot_join);
}

bool Writers::add(const std::shared_ptr<const shadow::Launch>& launch, const std::vector<Target>& targets,
                  const Origin& origin) {
  bool shares_blame = false;
  for (const Target& target : targets) {
    const shadow::Memory& memory = *target.memory;
    const Entry* entry = find(*memory.allocation);
    if (!entry) entry = &append({memory.allocation, open_writer(*memory.allocation, origin), origin.is_excluded});
    are_open_to_host_ |= memory.is_fine_grained() || memory.whole().open_maps.load(std::memory_order_relaxed) > 0;

    const std::lock_guard lock{entry->allocation->state<LatestWriters>().mutex};
    std::vector<Suspect>& suspects = entry->writer->suspects->all;
    const auto same = std::ranges::find_if(suspects, [&](const Suspect& suspect) {
      return suspect.run.last->signature == launch->signature && suspect.memory.get() == &memory &&
             suspect.argument == target.index;
    });
    if (same != suspects.end()) {
      same->run.last = launch;
    } else {
      suspects.push_back({{launch, launch}, target.share_memory(), target.index});
    }
    shares_blame |= suspects.size() > 1 || !entry->writer->concurrent.empty();
  }
  return shares_blame;
}

void Writers::seal() const {
  for (const Entry& entry : entries_) entry.writer->sealed = true;
}

bool Writers::are_sealed() const { return !empty() && entries_.front().writer->sealed; }

void Writers::judge(const Entry& entry, const shadow::ZoneChanges& changes, std::uint64_t collection,
                    std::vector<Corruption>& found) {
  const Writer& writer = *entry.writer;
  if (changes.before.count == 0 && changes.after.count == 0) {
    writer.suspects->cleared_in = collection;
    return;
  }
  const std::lock_guard lock{entry.allocation->state<LatestWriters>().mutex};
  std::vector<Suspect> suspects = writer.suspects->all;
  if (suspects.empty() && !writer.of_host) return;
  // A kernel that has done the same all along is less likely than one with new arguments.
  std::ranges::stable_partition(
      suspects, [](const Suspect& suspect) { return suspect.run.first->arguments != suspect.run.last->arguments; });
  for (const auto& other : writer.concurrent) {
    // One that was clean before this scan finished cannot have had its writes repaired by it.
    if (other->cleared_in < collection) continue;
    for (const Suspect& suspect : other->all) suspects.emplace_back(suspect).is_concurrent = true;
  }
  found.push_back({std::move(suspects), writer.of_host, writer.host_stack, changes, entry.allocation->zones.width});
}

void Writers::read(const Scan& scan, std::uint64_t collection, std::vector<Corruption>& found) const {
  for (size_t index = 0; index < entries_.size(); ++index)
    judge(entries_[index], scan.changes(index), collection, found);
}

void Writers::inspect(std::uint64_t collection, std::vector<Corruption>& found) const {
  for (const Entry& entry : entries_)
    judge(entry, entry.allocation->zones.inspect(entry.allocation->block()), collection, found);
}

void Writers::repair(std::uint64_t collection, std::vector<Corruption>& found) const {
  for (const Entry& entry : entries_)
    judge(entry, entry.allocation->zones.repair(entry.allocation->block()), collection, found);
}

}  // namespace clsan::redzones
