#pragma once

namespace clsan::report {

/// Whether this thread is in a ReplayScope.
bool is_replaying();

}  // namespace clsan::report
