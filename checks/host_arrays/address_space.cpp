#include "checks/host_arrays/address_space.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace clsan::host_arrays {
namespace {

struct AnonymousMapping {
  Extent extent;
  bool is_brk_heap;
};

std::vector<AnonymousMapping> writable_anonymous_mappings() {
  std::vector<AnonymousMapping> mappings;
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-p ") == std::string::npos || line.find('/') != std::string::npos || line.ends_with("[stack]"))
      continue;
    Extent extent;
    char dash = 0;
    if (std::istringstream{line} >> std::hex >> extent.begin >> dash >> extent.end)
      mappings.push_back({extent, line.ends_with("[heap]")});
  }
  return mappings;
}

/// With MS_ASYNC, msync() only looks the range up. The C library's would be a cancellation point.
bool has_hole(std::uintptr_t page, std::uintptr_t end) {
  return syscall(SYS_msync, page, end - page, MS_ASYNC) != 0 && errno == ENOMEM;
}

}  // namespace

std::uintptr_t page_size() { return getpagesize(); }

std::optional<std::uintptr_t> first_unmapped(Extent range) {
  std::uintptr_t low = range.begin / page_size();
  std::uintptr_t high = (range.end - 1) / page_size();
  if (!has_hole(low * page_size(), range.end)) return std::nullopt;
  while (low < high) {
    const std::uintptr_t middle = low + (high - low) / 2;
    if (has_hole(low * page_size(), middle * page_size() + 1)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::max(low * page_size(), range.begin);
}

std::vector<Extent> anonymous_memory() {
  std::vector<Extent> runs;
  for (const auto& [extent, is_brk_heap] : writable_anonymous_mappings()) {
    if (runs.empty() || runs.back().end != extent.begin) runs.push_back(extent);
    runs.back().end = extent.end;
  }
  return runs;
}

bool all_resident_pages(Extent range, const std::function<bool(std::uintptr_t page)>& holds) {
  constexpr std::uintptr_t kPagesAtOnce = 1 << 16;
  const std::uintptr_t page = page_size();
  std::vector<unsigned char> states;
  for (std::uintptr_t begin = range.begin; begin < range.end; begin += states.size() * page) {
    states.assign(std::min(kPagesAtOnce, (range.end - begin) / page), 0);
    // It stops at memory that another thread has unmapped meanwhile.
    std::ignore = mincore(reinterpret_cast<void*>(begin), states.size() * page, states.data());
    for (size_t index = 0; index < states.size(); ++index) {
      if ((states[index] & 1) != 0 && !holds(begin + index * page)) return false;
    }
  }
  return true;
}

std::uintptr_t start_of_brk_heap() {
  const auto mappings = writable_anonymous_mappings();
  const auto heap = std::ranges::find_if(mappings, &AnonymousMapping::is_brk_heap);
  return heap == mappings.end() ? UINTPTR_MAX : heap->extent.begin;
}

}  // namespace clsan::host_arrays
