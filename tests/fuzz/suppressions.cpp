#include "config/options.h"
#include "fuzzer.h"
#include "report/rules.h"

namespace clsan::testing {
namespace {

void try_as_file(std::string_view text) {
  try {
    report::parse_rules(text, "file");
  } catch (const config::Error& error) {
    require(std::string_view(error.what()).starts_with("file:"));
  }
}

/// A rule that clsan writes for a name must be read back, and match that name.
void try_as_name(const std::string& name) {
  if (name.empty()) return;
  const report::Rule rule{.library = report::glob_for(name)};
  require(report::parse_rules(report::to_line(rule), "file") == std::vector{rule});
  require(report::glob_matches(rule.library, name));
}

}  // namespace

void try_input(std::string_view input) {
  constexpr std::size_t kLongestFileName = 255;
  try_as_file(input);
  try_as_name(std::string(input.substr(0, input.find('\0')).substr(0, kLongestFileName)));
}

}  // namespace clsan::testing
