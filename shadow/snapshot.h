#pragma once

#include <functional>
#include <span>

#include "shadow/command.h"

/// Lets a check see bytes on the device as a command will find them, without waiting for the device.
namespace clsan::shadow {

using SnapshotReader = std::function<void(std::span<const std::byte>)>;

/// Each purpose has its own limit on the snapshots under way.
enum class SnapshotFor : std::uint8_t { check, speed };

/// For a check's before(). Enqueues a read just ahead of the command. `reader` gets the bytes by the time that the host
/// has waited for the command, on any thread. It is not called if the read fails, or if too many are under way.
/// Returns whether the read was enqueued.
bool take_snapshot(Command& command, cl_mem buffer, size_t offset, size_t size, SnapshotReader reader,
                   SnapshotFor purpose = SnapshotFor::check);

/// Calls the readers whose bytes have arrived.
void deliver_snapshots();

}  // namespace clsan::shadow
