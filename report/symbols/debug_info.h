#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "report/symbols/frame.h"
#include "report/symbols/module.h"

struct Dwfl;
struct Dwfl_Module;

namespace clsan::report {

struct StructSearch;

/// The symbols and DWARF of one module's file. It knows nothing when the file is gone or has been replaced.
/// It holds descriptors, which the program could close, so it must not outlive the call that made it.
class DebugInfo {
 public:
  explicit DebugInfo(const Module& module);

  /// The calls at an address in the file, inlined ones first. There is always at least one.
  [[nodiscard]] std::vector<Frame> frames_at(std::uintptr_t address) const;
  /// In the file. Nothing unless the module defines the symbol.
  [[nodiscard]] std::optional<std::uintptr_t> address_of(std::string_view symbol) const;

  /// Looks in the compilation units that hold these addresses in the file.
  void search_units_at(std::span<const std::uintptr_t> addresses, StructSearch& search) const;
  void search_all_units(StructSearch& search) const;

 private:
  std::string path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* file_ = nullptr;
};

}  // namespace clsan::report
