#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "support/process.h"

namespace clsan::testing {

/// A record of the JSON log. A string is held as it is, and any other value as JSON.
using Record = std::map<std::string, std::string>;

/// What a program did, and what clsan logged about it.
struct Result : Outcome {
  std::vector<Record> findings;
  std::vector<Record> notes;
  std::vector<Record> summaries;
};

/// Throws if a line of the log is not a record of schema 1.
Result make_result(Outcome outcome, const std::string& json_log);

void PrintTo(const Result& result, std::ostream* stream);

}  // namespace clsan::testing
