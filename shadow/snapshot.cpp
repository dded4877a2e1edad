#include "shadow/snapshot.h"

#include <list>

#include "shadow/staging.h"
#include "support/process_wide.h"

namespace clsan::shadow {
namespace {

constexpr size_t kMostSnapshots = 256;

struct Snapshot {
  std::shared_ptr<std::byte> bytes;
  size_t size;
  SnapshotReader reader;
  SnapshotFor purpose;
  Owned<cl_event> read;
};

std::atomic<size_t>& under_way(SnapshotFor purpose) {
  static constinit std::array<std::atomic<size_t>, 2> counts{};
  return counts.at(static_cast<size_t>(purpose));
}

struct PendingSnapshots {
  // A child must not touch its parent's events, not even to release them.
  void after_fork() {
    inherited.splice(inherited.end(), list);
    under_way(SnapshotFor::check) = under_way(SnapshotFor::speed) = 0;
  }

  std::list<Snapshot> list;
  std::list<Snapshot> inherited;
};

std::shared_ptr<std::byte> memory_for(const Queue& queue, size_t size) {
  if (needs_pinned_memory(queue.device)) return pinned_memory(*queue.context, queue.device, size);
  const auto bytes = std::make_shared<std::vector<std::byte>>(size);
  return {bytes, bytes->data()};
}

/// The driver is still to write to their bytes, so they are moved in a way that cannot fail.
void keep_pending(std::list<Snapshot>& snapshots) {
  ProcessWide<PendingSnapshots>::with([&](auto& pending) { pending.list.splice(pending.list.end(), snapshots); });
}

}  // namespace

bool take_snapshot(Command& command, cl_mem buffer, size_t offset, size_t size, SnapshotReader reader,
                   SnapshotFor purpose) {
  if (under_way(purpose) >= kMostSnapshots) deliver_snapshots();
  if (under_way(purpose) >= kMostSnapshots || !command.queue) return false;
  std::list<Snapshot> one;
  Snapshot& snapshot = one.emplace_back(memory_for(*command.queue, size), size, std::move(reader), purpose);
  if (!snapshot.bytes) return false;
  cl_event event = nullptr;
  if (driver().clEnqueueReadBuffer(command.queue_handle, buffer, CL_FALSE, offset, size, snapshot.bytes.get(),
                                   command.waits.count(), command.waits.list(), &event) != CL_SUCCESS) {
    return false;
  }
  snapshot.read.reset(event);
  Owned<cl_event> ahead = command.queue->out_of_order ? share(event) : nullptr;
  ++under_way(purpose);
  keep_pending(one);
  if (ahead) command.waits.add(std::move(ahead));
  return true;
}

void deliver_snapshots() {
  if (under_way(SnapshotFor::check) == 0 && under_way(SnapshotFor::speed) == 0) return;
  // The driver may run the program's callbacks, so it is called without the lock.
  std::list<Snapshot> taken;
  ProcessWide<PendingSnapshots>::with([&](auto& pending) { taken.swap(pending.list); });
  taken.remove_if([](const Snapshot& snapshot) {
    const auto state = query<cl_int>(driver().clGetEventInfo, snapshot.read.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (state > CL_COMPLETE) return false;
    if (state == CL_COMPLETE) report::attempt([&] { snapshot.reader({snapshot.bytes.get(), snapshot.size}); });
    --under_way(snapshot.purpose);
    return true;
  });
  keep_pending(taken);
}

}  // namespace clsan::shadow
