#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "report/symbols/debug_info.h"
#include "report/symbols/frame.h"
#include "report/symbols/stack.h"

namespace clsan::report {

/// Turns stacks into the frames that a user wants to see, and remembers what it has looked up. Not thread-safe.
class Symbolizer {
 public:
  /// The program's own frames, from its call into OpenCL down to main, or on into the Python script.
  std::vector<Frame> frames(Stack stack);

 private:
  using OpenFiles = std::map<const Module*, DebugInfo>;

  bool is_plumbing(const Module* module, OpenFiles& files);
  std::vector<Frame> frames_at(const Module* module, std::uintptr_t return_address, OpenFiles& files);

  std::map<const Module*, bool> plumbing_;
  std::map<std::pair<const Module*, std::uintptr_t>, std::vector<Frame>> frames_;
};

}  // namespace clsan::report
