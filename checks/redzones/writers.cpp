#include "checks/redzones/writers.h"

#include <algorithm>

namespace clsan::redzones {
namespace {

constexpr size_t kMostUnscanned = 64;  // Allocations; it bounds the searches among them.
constexpr size_t kMostConcurrent = 8;

struct LastWriter : shadow::State {
  ObjectMutex mutex;  ///< Also guards `concurrent` in each of the allocation's writers.
  std::weak_ptr<Writers::Writer> writer;
};

}  // namespace

/// A writer as other queues know it.
struct ConcurrentWriter {
  std::shared_ptr<const shadow::Launch> launch;
  std::atomic<std::uint64_t> cleared_in{UINT64_MAX};  ///< The collection in which its own scan came back clean.
};

struct Writers::Writer {
  shadow::LaunchRange run;  ///< Empty when it is the host.
  report::Stack host_stack;
  std::shared_ptr<const shadow::Memory> memory;
  std::vector<std::uint32_t> arguments;  ///< Those that lead to the memory, the likeliest first.
  std::vector<std::shared_ptr<const ConcurrentWriter>> concurrent;
  std::shared_ptr<ConcurrentWriter> as_concurrent;
  const void* queue = nullptr;
  std::atomic<bool> sealed{false};
};

namespace {

std::shared_ptr<Writers::Writer> open_writer(const std::shared_ptr<shadow::Launch>& launch, Target target,
                                             const Writers::Origin& origin) {
  auto writer = std::make_shared<Writers::Writer>();
  auto& last = target.memory->allocation->state<LastWriter>();
  writer->memory = std::move(target.memory);
  writer->arguments = std::move(target.arguments);
  writer->as_concurrent = std::make_shared<ConcurrentWriter>(launch);
  writer->queue = origin.queue;

  const std::lock_guard lock{last.mutex};
  const auto earlier = last.writer.lock();
  if (earlier && !earlier->sealed && (earlier->queue != origin.queue || origin.out_of_order)) {
    writer->concurrent = earlier->concurrent;
    if (writer->concurrent.size() < kMostConcurrent) writer->concurrent.push_back(earlier->as_concurrent);
    if (earlier->concurrent.size() < kMostConcurrent) earlier->concurrent.push_back(writer->as_concurrent);
  }
  last.writer = writer;
  return writer;
}

}  // namespace

Writers Writers::of_host(const std::shared_ptr<shadow::Memory>& memory) {
  auto writer = std::make_shared<Writer>();
  writer->memory = memory;
  writer->host_stack = report::Stack::capture();
  Writers one;
  one.entries_.push_back({memory->allocation, std::move(writer)});
  return one;
}

bool Writers::is_only_written_by_host(const Target& target) {
  const shadow::Memory& memory = *target.memory;
  if (memory.memory_type != shadow::MemoryType::svm || !memory.is_fine_grained()) return false;
  auto& last = memory.allocation->state<LastWriter>();
  const std::lock_guard lock{last.mutex};
  return last.writer.expired();
}

const Writers::Entry* Writers::find(const shadow::Allocation& allocation) const {
  const auto found = std::ranges::find(entries_, &allocation, [](const Entry& each) { return each.allocation.get(); });
  return found == entries_.end() ? nullptr : &*found;
}

bool Writers::must_precede(const shadow::Signature& kernel, const std::vector<Target>& targets,
                           bool is_excluded) const {
  const auto changes_writer = [&](const Target& target) {
    const Entry* entry = find(*target.memory->allocation);
    if (!entry || (entry->is_excluded && is_excluded)) return false;
    const Writer& writer = *entry->writer;
    return writer.run.last->signature.get() != &kernel || writer.memory != target.memory ||
           writer.arguments != target.arguments;
  };
  return entries_.size() >= kMostUnscanned || std::ranges::any_of(targets, changes_writer);
}

void Writers::add(const std::shared_ptr<shadow::Launch>& launch, std::vector<Target> targets, const Origin& origin) {
  for (Target& target : targets) {
    auto allocation = target.memory->allocation;
    const Entry* entry = find(*allocation);
    if (!entry) {
      entry =
          &entries_.emplace_back(Entry{allocation, open_writer(launch, std::move(target), origin), origin.is_excluded});
    }
    entry->writer->run.extend(launch);
  }
}

std::vector<shadow::Allocation*> Writers::allocations() const {
  std::vector<shadow::Allocation*> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.allocation.get());
  return all;
}

void Writers::seal() const {
  for (const Entry& entry : entries_) entry.writer->sealed = true;
}

bool Writers::are_sealed() const { return !empty() && entries_.front().writer->sealed; }

void Writers::judge(const Entry& entry, const shadow::ZoneChanges& changes, std::uint64_t collection,
                    std::vector<Corruption>& found) {
  const Writer& writer = *entry.writer;
  if (changes.before.count == 0 && changes.after.count == 0) {
    if (writer.as_concurrent) writer.as_concurrent->cleared_in = collection;
    return;
  }
  Corruption& corruption = found.emplace_back(Corruption{
      writer.run, writer.host_stack, writer.memory, writer.arguments, {}, changes, entry.allocation->zones.width});
  const std::lock_guard lock{entry.allocation->state<LastWriter>().mutex};
  for (const auto& other : writer.concurrent) {
    // One that was clean before this scan finished cannot have had its writes repaired by it.
    if (other->cleared_in >= collection) corruption.concurrent.push_back(other->launch);
  }
}

void Writers::read(const Scan& scan, std::uint64_t collection, std::vector<Corruption>& found) const {
  for (size_t index = 0; index < entries_.size(); ++index)
    judge(entries_[index], scan.changes(index), collection, found);
}

void Writers::inspect(std::uint64_t collection, std::vector<Corruption>& found) const {
  for (const Entry& entry : entries_)
    judge(entry, entry.allocation->zones.inspect(entry.allocation->block()), collection, found);
}

}  // namespace clsan::redzones
