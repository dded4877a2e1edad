#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>

namespace clsan::capture {

/// Finds the pointers in data as a conservative garbage collector does: any aligned word counts that lies in a known
/// allocation, or just past it. `Target` is what the user keeps for each allocation.
template <typename Target>
class PointerFinder {
 public:
  void add(std::uint64_t address, std::uint64_t size, Target target) {
    allocations_.insert({address, {size, std::move(target)}});
  }

  /// Calls `visit` with each pointer's place in the bytes, its Target and its offset in that.
  template <typename Visit>
  void find(std::string_view bytes, Visit visit) const {
    if (allocations_.empty()) return;
    const std::uint64_t lowest = allocations_.begin()->first;
    const std::uint64_t highest = allocations_.rbegin()->first + allocations_.rbegin()->second.first;
    for (std::size_t at = 0; at + sizeof(std::uint64_t) <= bytes.size(); at += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      if (word < lowest || word > highest) continue;
      const auto& [address, allocation] = *std::prev(allocations_.upper_bound(word));
      if (word - address <= allocation.first) visit(at, allocation.second, word - address);
    }
  }

 private:
  std::map<std::uint64_t, std::pair<std::uint64_t, Target>> allocations_;
};

/// Each Target is the allocation's new address.
using Relocation = PointerFinder<std::uint64_t>;

inline void relocate(std::string& bytes, const Relocation& relocation) {
  relocation.find(bytes, [&](std::size_t at, std::uint64_t address, std::uint64_t offset) {
    const std::uint64_t moved = address + offset;
    std::memcpy(&bytes[at], &moved, sizeof moved);
  });
}

}  // namespace clsan::capture
