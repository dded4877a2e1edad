#include "harness/result.h"

#include <nlohmann/json.hpp>
#include <sstream>

namespace clsan::testing {

Result make_result(Outcome outcome, const std::string& json_log) {
  Result result{std::move(outcome)};
  const std::map<std::string, std::vector<Record>*> lists = {
      {"finding", &result.findings}, {"note", &result.notes}, {"summary", &result.summaries}};

  std::istringstream lines(json_log);
  for (std::string line; std::getline(lines, line);) {
    const auto json = nlohmann::json::parse(line);
    if (json.value("type", "") == "scope") continue;
    Record record;
    for (const auto& [key, value] : json.items())
      record[key] = value.is_string() ? value.get<std::string>() : value.dump();
    if (record["schema"] != "1" || !record.contains("pid") || !lists.contains(record["type"])) {
      throw std::runtime_error("malformed record: " + line);
    }
    lists.at(record["type"])->push_back(std::move(record));
  }
  return result;
}

void PrintTo(const Result& result, std::ostream* stream) {
  *stream << "exit status " << result.status << "\n--- standard output\n"
          << result.out << "--- standard error\n"
          << result.err << "--- findings\n";
  for (const Record& finding : result.findings) {
    for (const auto& [key, value] : finding) {
      const bool in_text_log = key == "stacks" || key == "message" || key == "hint" || key == "details";
      if (!in_text_log) *stream << key << '=' << value << ' ';
    }
    *stream << '\n';
  }
}

}  // namespace clsan::testing
