#pragma once

#include <cstddef>

namespace clsan::load {

/// Each of 16 threads makes this many rounds of calls, on objects of its own and on shared ones.
void run_threads(std::size_t rounds, bool has_bug);

}  // namespace clsan::load
