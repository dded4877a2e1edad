#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clsan::report {

/// An executable or library as it was loaded. It stays meaningful after the library is unloaded.
struct Module {
  std::string path;
  std::string build_id;     ///< Raw bytes, or none. They tell whether the file at `path` is still the same one.
  std::uintptr_t bias = 0;  ///< An address in memory less the same address in the file.
  bool is_program = false;

  auto operator<=>(const Module&) const = default;
};

struct AddressRange {
  [[nodiscard]] bool holds(std::uintptr_t address) const { return address >= begin && address < end; }

  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
};

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::optional<Module> module_holding(std::uintptr_t address);
AddressRange range_of_module_holding(std::uintptr_t address);

bool is_clsan_or_loader(const Module& module);
/// Whether it only passes a script's calls on, as PyOpenCL's extension and ctypes do.
bool is_python_binding(const Module& module);

/// How many modules the process has unloaded. While it stays the same, so does the meaning of an address.
std::uint64_t modules_unloaded();

}  // namespace clsan::report
