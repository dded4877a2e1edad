#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Values on disk, shared by all of a user's processes. A sort is a word in lower case, such as "facts"; the key
/// material is everything that the value depends on. Both functions are safe from any thread.
namespace clsan::compiler::cache {

enum class Valid : std::uint8_t { until_upgrade, across_upgrades };

/// Nothing if the entry is absent or damaged, or the cache is off.
std::optional<std::string> load(std::string_view sort, std::string_view key_material,
                                Valid valid = Valid::until_upgrade);

/// A failure costs one note for the whole process.
void store(std::string_view sort, std::string_view key_material, std::string_view value,
           Valid valid = Valid::until_upgrade);

}  // namespace clsan::compiler::cache
