#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clsan::report {

struct HostMember {
  bool operator==(const HostMember&) const = default;

  std::string name;  ///< Members of nested structs are "outer.inner". A union is one member.
  std::string type;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A struct as the program's debug information describes it.
struct HostStruct {
  bool operator==(const HostStruct&) const = default;

  std::string name;
  std::uint64_t size = 0;
  std::vector<HostMember> members;
};

}  // namespace clsan::report
