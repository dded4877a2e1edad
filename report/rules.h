#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The text of a suppression file. Users keep these files, so all that is read today must stay readable.
namespace clsan::report {

/// Fields that must all match. An empty one matches anything. All but `line` are globs.
struct Rule {
  std::string kind;
  std::string kernel;
  std::string argument;
  std::string library;
  std::string file;
  std::string function;
  std::string line;  ///< A number, or a range such as "10-20".

  bool operator==(const Rule&) const = default;
};

inline constexpr std::size_t kLargestRuleFile = std::size_t{4} << 20U;

/// Throws config::Error, naming the file and the line.
std::vector<Rule> parse_rules(std::string_view text, std::string_view file);

/// Throws config::Error.
std::vector<Rule> read_rules(const std::string& file);

/// Without a newline.
std::string to_line(const Rule& rule);

/// The glob that matches this name.
std::string glob_for(std::string_view name);

bool glob_matches(const std::string& glob, const std::string& name);

/// Takes the `line` of a rule that was parsed.
bool line_matches(std::string_view range, std::uint32_t line);

}  // namespace clsan::report
