#pragma once

#include <elfutils/libdw.h>

#include <chrono>
#include <span>

#include "report/symbols/host_struct.h"

namespace clsan::report {

/// Collects the structs that have one of some names, as a tag or a typedef, in any namespace or function.
struct StructSearch {
  void look_in(Dwarf_Die scope, int depth = 0);
  [[nodiscard]] bool is_late() const { return std::chrono::steady_clock::now() > deadline; }

  std::span<const std::string> names;
  std::chrono::steady_clock::time_point deadline;
  std::vector<HostStruct> found;
  std::uint64_t size = 0;  ///< If not 0, structs of this size are sought under any name, and `names` are of members.
};

}  // namespace clsan::report
