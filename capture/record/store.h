#pragma once

#include <memory>
#include <vector>

#include "capture/record/launch_copy.h"

/// The copies that the process holds. A finding may come long after its launch, so a copy stays until there is reason
/// to make room.
namespace clsan::capture {

using Copies = std::vector<std::shared_ptr<LaunchCopy>>;

/// Waits for the launches so far and reports their findings. False if it had to give up on some.
using ResultWait = bool (*)();

void start_store(ResultWait wait_for_results);

void keep(std::shared_ptr<LaunchCopy> copy);

/// Null if it was never made, or is gone.
std::shared_ptr<LaunchCopy> find_copy(const std::string& kernel, std::uint64_t number);

Copies pending_copies();

/// False where the device may be waiting for something that this thread has yet to do.
bool may_wait(const shadow::Context& context);

/// Adds the bytes to the copy's share, and lets older copies go if need be. Throws over_limit().
void make_room(LaunchCopy& copy, std::uint64_t bytes, const shadow::Context& context);

/// Notes that capture-limit is reached, and gives the reason to throw.
Error over_limit();

}  // namespace clsan::capture
