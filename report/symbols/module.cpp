#include "report/symbols/module.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>
#include <string_view>

namespace clsan::report {
namespace {

using Segment = ElfW(Phdr);

std::span<const Segment> segments(const dl_phdr_info& info) { return {info.dlpi_phdr, info.dlpi_phnum}; }

bool holds(const dl_phdr_info& info, std::uintptr_t address) {
  return std::ranges::any_of(segments(info), [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && address - (info.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
}

std::string_view build_id_among(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) { return (size + alignment - 1) / alignment * alignment; };
  ElfW(Nhdr) note{};
  while (notes.size() >= sizeof note) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t value = aligned(sizeof note + note.n_namesz);
    if (value > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with(ELF_NOTE_GNU)) {
      return notes.substr(value, note.n_descsz);
    }
    notes.remove_prefix(std::min(aligned(value + note.n_descsz), notes.size()));
  }
  return {};
}

std::string_view build_id(const dl_phdr_info& info) {
  for (const Segment& segment : segments(info)) {
    const std::uintptr_t start = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_NOTE || !holds(info, start)) continue;
    const std::string_view notes(reinterpret_cast<const char*>(start), segment.p_memsz);
    if (const auto id = build_id_among(notes, std::max<std::size_t>(segment.p_align, 4)); !id.empty()) return id;
  }
  return {};
}

Module describe(const dl_phdr_info& info) {
  const bool is_program = *info.dlpi_name == '\0';
  std::error_code error;
  const auto path = is_program ? std::filesystem::read_symlink("/proc/self/exe", error)
                               : std::filesystem::absolute(info.dlpi_name, error);
  return {path.string(), std::string(build_id(info)), info.dlpi_addr, is_program};
}

bool is_named(const Module& module, std::initializer_list<std::string_view> prefixes) {
  const std::string_view name = base_name(module.path);
  return !module.is_program && std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

template <typename Visit>
void visit_modules_until(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; }, &visit);
}

}  // namespace

std::optional<Module> module_holding(std::uintptr_t address) {
  std::optional<Module> found;
  visit_modules_until([&](const dl_phdr_info& info) {
    if (holds(info, address)) found = describe(info);
    return found.has_value();
  });
  return found;
}

AddressRange range_of_module_holding(std::uintptr_t address) {
  AddressRange range;
  visit_modules_until([&](const dl_phdr_info& info) {
    if (!holds(info, address)) return false;
    for (const Segment& segment : segments(info)) {
      if (segment.p_type != PT_LOAD) continue;
      range.begin = std::min<std::uintptr_t>(range.begin, info.dlpi_addr + segment.p_vaddr);
      range.end = std::max<std::uintptr_t>(range.end, info.dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    return true;
  });
  return range;
}

// Python wheels bring their own libraries, as libOpenCL-<hash>.so.
bool is_clsan_or_loader(const Module& module) { return is_named(module, {"libclsan.so", "libOpenCL.", "libOpenCL-"}); }

bool is_python_binding(const Module& module) {
  return is_named(module, {"_cl.", "_ctypes.", "_cffi_backend.", "libffi.", "libffi-"});
}

std::uint64_t modules_unloaded() {
  std::uint64_t count = 0;
  visit_modules_until([&](const dl_phdr_info& info) {
    count = info.dlpi_subs;
    return true;
  });
  return count;
}

}  // namespace clsan::report
