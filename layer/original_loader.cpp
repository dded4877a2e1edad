// The dynamic linker cannot be asked what it would have loaded without the command's links, so this repeats its search.
// Each process does so for itself, because programs and libraries have search paths of their own.

#include "layer/original_loader.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/loader_swap.h"

namespace clsan::layer {
namespace {

namespace fs = std::filesystem;

bool needs(const dl_phdr_info& module, const std::string& library) {
  const std::span segments(module.dlpi_phdr, module.dlpi_phnum);
  const auto dynamic = std::ranges::find(segments, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return false;
  const std::span entries(reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + dynamic->p_vaddr),
                          dynamic->p_memsz / sizeof(ElfW(Dyn)));
  const auto table = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (table == entries.end()) return false;
  // The linker relocates this address only where the section is writable.
  const ElfW(Addr) strings = table->d_un.d_ptr + (table->d_un.d_ptr < module.dlpi_addr ? module.dlpi_addr : 0);
  return std::ranges::any_of(entries, [&](const ElfW(Dyn) & entry) {
    return entry.d_tag == DT_NEEDED && library == reinterpret_cast<const char*>(strings + entry.d_un.d_val);
  });
}

/// The first module that is linked to the library. The program itself has an empty name.
std::optional<const char*> first_to_need(const std::string& library) {
  struct Search {
    const std::string& library;
    std::optional<const char*> module;
  } search{library, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
        auto& found = *static_cast<Search*>(data);
        if (!needs(*module, found.library)) return 0;
        found.module = module->dlpi_name;
        return 1;
      },
      &search);
  return search.module;
}

/// The folders of the module's RPATH, LD_LIBRARY_PATH and its RUNPATH, and then the system's.
std::vector<fs::path> search_path_of(const char* module) {
  void* handle = dlopen(*module != '\0' ? module : nullptr, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return {};
  std::vector<fs::path> folders;
  if (Dl_serinfo sizes{}; dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes) == 0) {
    std::vector<Dl_serinfo> room(sizes.dls_size / sizeof sizes + 1, sizes);
    if (dlinfo(handle, RTLD_DI_SERINFO, room.data()) == 0) {
      const Dl_serpath* first = room.front().dls_serpath;
      for (const Dl_serpath& folder : std::span(first, sizes.dls_cnt)) folders.emplace_back(folder.dls_name);
    }
  }
  dlclose(handle);
  return folders;
}

bool is_replacement_folder(const config::LoaderSwap& swap, const fs::path& folder) {
  return std::ranges::find(swap.replacement_folders, folder) != swap.replacement_folders.end();
}

fs::path find_without_replacements(const config::LoaderSwap& swap, const fs::path& name) {
  for (const fs::path& folder : search_path_of(first_to_need(name).value_or(""))) {
    std::error_code unreachable;
    // The system's folders begin here. Before them comes ld.so.cache, which the command has consulted.
    if (fs::exists(folder / "libc.so.6", unreachable)) break;
    if (!is_replacement_folder(swap, folder) && fs::exists(folder / name, unreachable)) return folder / name;
  }
  const auto found = std::ranges::find(swap.default_loaders, name, &fs::path::filename);
  return found != swap.default_loaders.end() ? *found : fs::path();
}

}  // namespace

bool is_linked_to_common_loader() { return first_to_need("libOpenCL.so.1").has_value(); }

fs::path original_loader(const fs::path& loader) {
  const auto swap = config::LoaderSwap::from_environment();
  if (!is_replacement_folder(swap, loader.parent_path())) return {};
  const fs::path original = find_without_replacements(swap, loader.filename());
  return original.empty() || config::loads_layers(original) ? fs::path() : original;
}

}  // namespace clsan::layer
