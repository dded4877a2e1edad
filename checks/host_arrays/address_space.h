#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

/// Asks the operating system about the process's memory, so that any address is safe.
namespace clsan::host_arrays {

struct Extent {
  [[nodiscard]] bool holds(std::uintptr_t address) const { return begin <= address && address < end; }
  bool operator==(const Extent&) const = default;

  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

std::uintptr_t page_size();

/// The first address that is in no mapping.
std::optional<std::uintptr_t> first_unmapped(Extent range);

/// The runs of writable memory that belong to no file and are not the main thread's stack. Slow.
std::vector<Extent> anonymous_memory();

/// Whether `holds` is true of each page of the range that has been used and is not swapped out, from the first on.
bool all_resident_pages(Extent range, const std::function<bool(std::uintptr_t page)>& holds);

/// Where the memory that brk() gives begins, or UINTPTR_MAX if there is none. Slow.
std::uintptr_t start_of_brk_heap();

}  // namespace clsan::host_arrays
