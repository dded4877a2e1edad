#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

/// Keeps the cache within its size. It deletes only files named <sort>-<kDigits hexadecimal digits><kSuffix>, and their
/// drafts, which add a dot and six characters.
namespace clsan::compiler::cache {

inline constexpr std::size_t kDigits = 32;
inline constexpr std::string_view kSuffix = ".clsan";

/// Whether an entry would outlast the eviction that it causes.
bool fits(std::size_t size, std::size_t limit);

/// Counts a new entry, and deletes the least recently used ones if the folder has outgrown the limit.
void account_for(const std::filesystem::path& folder, std::size_t size, std::size_t limit);

}  // namespace clsan::compiler::cache
