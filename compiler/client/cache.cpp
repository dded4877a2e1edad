#include "compiler/client/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <stdexcept>

#include "compiler/client/eviction.h"
#include "compiler/client/location.h"
#include "config/paths.h"
#include "report/reporter.h"
#include "support/file.h"

namespace clsan::compiler::cache {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// Reading the whole tool would take longer than a lookup may.
std::string tool_identity() {
  struct stat status{};
  ::stat(tool_path().c_str(), &status);
  return fmt::format("{} {} {}.{}", tool_path().string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::string entry_name(std::string_view sort, std::string_view key_material, Valid valid) {
  const std::string key = digest(digest(key_material) + (valid == Valid::until_upgrade ? tool_identity() : ""));
  return fmt::format("{}-{}{}", sort, key, kSuffix);
}

// It covers the name, so that a whole entry in the wrong place counts as damage.
std::string checksum(const std::string& name, std::string_view value) { return digest(digest(value) + name); }

fs::path find_folder() {
  const std::string& chosen = config::current().cache_dir;
  if (!chosen.empty()) return first_directory() / config::expand_path(chosen);
  // The XDG specification has relative paths ignored.
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/')
    return fs::path(base) / "clsan";
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') return fs::path(home) / ".cache/clsan";
  throw std::runtime_error("neither XDG_CACHE_HOME nor HOME is set");
}

// Entries hold the user's source.
void create_private(const fs::path& folder) {
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
}

// The kernel's own time stamps are too coarse to order uses.
void mark_used(const File& file) {
  std::array<timespec, 2> times{};
  ::clock_gettime(CLOCK_REALTIME, times.data());
  times[1] = times[0];
  ::futimens(file.descriptor(), times.data());
}

void replace(const fs::path& entry, std::string_view header, std::string_view value) {
  std::string draft = entry.string() + ".XXXXXX";
  const File file(::mkostemp(draft.data(), O_CLOEXEC));
  try {
    file.write(header);
    file.write(value);
    mark_used(file);
    // Another process may have evicted the draft.
    if (::rename(draft.c_str(), entry.c_str()) != 0 && errno != ENOENT) {
      throw std::system_error(errno, std::generic_category());
    }
  } catch (const std::exception&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void note_unwritable(const fs::path& folder, const std::string& reason) {
  static constinit std::atomic<bool> noted{false};
  if (noted.exchange(true)) return;
  report::gap(report::Gap::cache_unwritable, {.values = {folder.empty() ? "" : " in " + folder.string(), reason}});
}

}  // namespace

std::optional<std::string> load(std::string_view sort, std::string_view key_material, Valid valid) {
  const std::size_t limit = config::current().cache_size;
  if (limit == 0) return std::nullopt;
  try {
    const std::string name = entry_name(sort, key_material, valid);
    const auto file = File::open_regular(find_folder() / name);
    if (!file) return std::nullopt;
    std::string bytes = file->read(limit);
    if (!bytes.starts_with(checksum(name, std::string_view(bytes).substr(kDigits)))) return std::nullopt;
    mark_used(*file);
    bytes.erase(0, kDigits);
    return bytes;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void store(std::string_view sort, std::string_view key_material, std::string_view value, Valid valid) {
  const std::size_t limit = config::current().cache_size;
  const std::size_t size = kDigits + value.size();
  if (!fits(size, limit)) return;
  fs::path folder;
  try {
    folder = find_folder();
    create_private(folder);
    const std::string name = entry_name(sort, key_material, valid);
    replace(folder / name, checksum(name, value), value);
    account_for(folder, size, limit);
  } catch (const std::system_error& error) {
    note_unwritable(folder, error.code().message());
  } catch (const std::exception& error) {
    note_unwritable(folder, error.what());
  }
}

}  // namespace clsan::compiler::cache
