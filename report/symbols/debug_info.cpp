#include "report/symbols/debug_info.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>

#include "report/symbols/ownership.h"
#include "report/symbols/struct_search.h"

namespace clsan::report {
namespace {

// The standard search would also ask debuginfod servers, and so stall the program on the network.
constexpr Dwfl_Callbacks kLocalFilesOnly{.find_debuginfo = dwfl_build_id_find_debuginfo};

std::string_view build_id(Dwfl_Module* file) {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(file, &bytes, &address);
  if (size <= 0) return {};
  return {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)};
}

std::string demangled(const char* name) {
  if (name == nullptr) return {};
  // A C function named `f` would otherwise come out as the type `float`.
  if (!std::string_view(name).starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::string symbol_at(Dwfl_Module* file, Dwarf_Addr address) {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name = dwfl_module_addrinfo(file, address, &offset, &symbol, nullptr, nullptr, nullptr);
  return offset < symbol.st_size ? demangled(name) : std::string();
}

Dwarf_Die* unit_at(Dwfl_Module* file, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(file, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) > 0) return unit;
  // Clang writes no .debug_aranges, the index that libdw relies on.
  unit = nullptr;
  while ((unit = dwfl_module_nextcu(file, unit, &bias)) != nullptr) {
    if (dwarf_haspc(unit, address - bias) > 0) break;
  }
  return unit;
}

/// The function around an address, then each call inlined there. dwarf_getscopes misses lambdas and local classes.
std::vector<Dwarf_Die> functions_at(Dwarf_Die* unit, Dwarf_Addr address) {
  struct Search {
    Dwarf_Addr address;
    std::optional<Dwarf_Die> found;
  } search{address};
  const auto visit = [](Dwarf_Die* function, void* data) -> int {
    auto& state = *static_cast<Search*>(data);
    if (dwarf_haspc(function, state.address) > 0) state.found = *function;
    return state.found ? DWARF_CB_ABORT : DWARF_CB_OK;
  };
  dwarf_getfuncs(unit, visit, &search, 0);
  if (!search.found) return {};

  std::vector<Dwarf_Die> functions{*search.found};
  Dwarf_Die scope = *search.found;
  for (int status = dwarf_child(&scope, &scope); status == 0;) {
    const bool around = dwarf_haspc(&scope, address) > 0;
    if (around && dwarf_tag(&scope) == DW_TAG_inlined_subroutine) functions.push_back(scope);
    status = around ? dwarf_child(&scope, &scope) : dwarf_siblingof(&scope, &scope);
  }
  return functions;
}

std::string function_name(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return demangled(name != nullptr ? name : dwarf_diename(&function));
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? value : 0;
}

std::string source_path(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  const bool rooted = directory != nullptr && *directory == '/';
  return (std::filesystem::path(rooted ? directory : "") / file).lexically_normal();
}

void move_to_line_at(Frame& frame, Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return;
  frame.file = source_path(unit, dwarf_linesrc(row, nullptr, nullptr));
  frame.line = static_cast<std::uint32_t>(line);
}

void move_to_call_of(Frame& frame, Dwarf_Die* unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  frame.file = source_path(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr));
  frame.line = static_cast<std::uint32_t>(number_of(inlined, DW_AT_call_line));
}

}  // namespace

DebugInfo::DebugInfo(const Module& module) : path_(module.path), session_(dwfl_begin(&kLocalFilesOnly), dwfl_end) {
  if (!session_) return;
  Dwfl_Module* file = dwfl_report_elf(session_.get(), path_.c_str(), path_.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  if (file != nullptr && build_id(file) == module.build_id) file_ = file;
}

std::vector<Frame> DebugInfo::frames_at(std::uintptr_t address) const {
  Frame frame{.module = path_, .address = address};
  if (file_ == nullptr) return {frame};

  std::vector<Frame> frames;
  Dwarf_Addr bias = 0;
  std::string unit_path;
  if (Dwarf_Die* unit = unit_at(file_, address, bias)) {
    unit_path = source_path(unit, dwarf_diename(unit));
    move_to_line_at(frame, unit, address - bias);
    auto functions = functions_at(unit, address - bias);
    for (; !functions.empty(); functions.pop_back()) {
      frame.function = function_name(functions.back());
      frames.push_back(frame);
      move_to_call_of(frame, unit, functions.back());
    }
  }
  if (frames.empty()) frames.push_back(frame);
  if (frames.back().function.empty()) frames.back().function = symbol_at(file_, address);
  for (Frame& each : frames) {
    each.is_library = each.file.empty() ? is_library_function(each.function) : is_library_source(each.file, unit_path);
  }
  return frames;
}

void DebugInfo::search_units_at(std::span<const std::uintptr_t> addresses, StructSearch& search) const {
  std::set<Dwarf_Off> seen;
  for (const std::uintptr_t address : addresses) {
    if (file_ == nullptr || search.is_late()) return;
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = unit_at(file_, address, bias);
    if (unit != nullptr && seen.insert(dwarf_dieoffset(unit)).second) search.look_in(*unit);
  }
}

void DebugInfo::search_all_units(StructSearch& search) const {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = nullptr;
  while (file_ != nullptr && !search.is_late() && (unit = dwfl_module_nextcu(file_, unit, &bias)) != nullptr) {
    search.look_in(*unit);
  }
}

std::optional<std::uintptr_t> DebugInfo::address_of(std::string_view symbol) const {
  const int count = file_ == nullptr ? 0 : dwfl_module_getsymtab(file_);
  for (int index = 0; index < count; ++index) {
    GElf_Sym entry{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(file_, index, &entry, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && entry.st_shndx != SHN_UNDEF && symbol == name) return address;
  }
  return std::nullopt;
}

}  // namespace clsan::report
