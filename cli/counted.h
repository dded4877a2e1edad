#pragma once

#include <cstdint>
#include <string>

namespace clsan::cli {

/// As in "1 error" and "2 processes".
inline std::string counted(std::uint64_t count, const std::string& noun, const char* plural_ending = "s") {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : plural_ending);
}

}  // namespace clsan::cli
