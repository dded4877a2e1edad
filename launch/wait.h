#pragma once

namespace clsan::launch {

/// Waits for the launches that have been enqueued, and reports their faults. False if it had to give up on some.
bool wait_for_results();

}  // namespace clsan::launch
