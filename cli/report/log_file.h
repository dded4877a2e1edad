#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/report/record.h"

namespace clsan::cli::merge {

struct Skipped {
  std::vector<std::string> messages;  ///< Ready to show.
  bool damaged = false;               ///< More was lost than a cut-off last line.
};

/// Passes each record on with its line number, a line at a time. "-" is standard input.
/// Throws Failure if the file cannot be read or is no log. Messages call the file by the noun.
Skipped read_log(const std::string& path, const std::function<void(Record, std::uint64_t line)>& consume,
                 std::string_view noun = "log");

}  // namespace clsan::cli::merge
