#include "compiler/client/eviction.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "support/file.h"

namespace clsan::compiler::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlock = 4096;

std::size_t blocks(std::size_t size) { return (size + kBlock - 1) / kBlock; }

// The spare fifth is what makes scans rare.
std::size_t blocks_to_keep(std::size_t limit) { return limit / kBlock * 4 / 5; }

bool is_ours(std::string_view name) {
  constexpr std::string_view kDraft = ".XXXXXX";
  if (!name.ends_with(kSuffix) && name.size() > kDraft.size()) name.remove_suffix(kDraft.size());
  if (!name.ends_with(kSuffix)) return false;
  name.remove_suffix(kSuffix.size());
  const std::size_t dash = name.find_last_not_of("0123456789abcdef");
  return dash != std::string_view::npos && name[dash] == '-' && name.size() - dash - 1 == kDigits;
}

struct Entry {
  std::pair<time_t, long> used;
  std::size_t blocks;
  fs::path path;
};

std::vector<Entry> oldest_first(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    struct stat status{};
    if (!is_ours(path.filename().native()) || ::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, blocks(status.st_size), path});
  }
  std::ranges::sort(entries, {}, &Entry::used);
  return entries;
}

// Returns the blocks that remain.
std::size_t evict(const fs::path& folder, std::size_t keep) {
  const std::vector<Entry> entries = oldest_first(folder);
  std::size_t total = 0;
  for (const Entry& entry : entries) total += entry.blocks;
  for (const Entry& entry : entries) {
    if (total <= keep) break;
    ::unlink(entry.path.c_str());
    total -= entry.blocks;
  }
  return total;
}

}  // namespace

bool fits(std::size_t size, std::size_t limit) { return blocks(size) <= blocks_to_keep(limit); }

void account_for(const fs::path& folder, std::size_t size, std::size_t limit) {
  // The tally has a byte for each block in use. Appending needs no lock, which a stopped process could hold for ever.
  const fs::path path = folder / ("tally" + std::string(kSuffix));
  const File tally(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600));
  const bool is_new = tally.size() == 0;
  tally.write(std::string(blocks(size), '\0'));
  const std::size_t counted = tally.size();
  if (!is_new && counted <= limit / kBlock) return;

  const std::size_t remaining = evict(folder, blocks_to_keep(limit));
  const std::size_t added_meanwhile = std::max(tally.size(), counted) - counted;
  tally.resize(remaining + added_meanwhile);
}

}  // namespace clsan::compiler::cache
