#include "programs/flaws.h"

#include <sstream>

#include "shadow/describe.h"

namespace clsan::programs {
namespace {

constexpr size_t kMostLogLines = 20;

void quote_log(std::string_view log, std::vector<std::string>& details) {
  std::istringstream lines{std::string{log}};
  size_t quoted = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    details.push_back(++quoted > kMostLogLines ? "  ..." : "  " + line);
    if (quoted > kMostLogLines) return;
  }
}

}  // namespace

report::Finding source_flaw(const compiler::Flaw& flaw, bool built, std::string_view build_log) {
  const bool is_cast = flaw.kind == compiler::Flaw::Kind::address_space_cast;
  report::Finding finding{.kind = is_cast ? report::Kind::address_space_cast : report::Kind::arg_declaration,
                          .message = flaw.message,
                          .hint = flaw.hint,
                          .arg_index = flaw.arg_index,
                          .variant = flaw.message};
  if (!flaw.kernel.empty()) finding.kernel = flaw.kernel;
  if (!flaw.arg_name.empty()) finding.arg_name = flaw.arg_name;
  shadow::place_at(finding, flaw.position);
  if (built) {
    finding.details.emplace_back(is_cast ? "This driver builds it, but the pointer then leads to other memory."
                                         : "This driver builds it, but others refuse.");
  } else {
    finding.details.emplace_back(build_log.empty() ? "The build failed." : "The build failed, with this log:");
    quote_log(build_log, finding.details);
  }
  return finding;
}

}  // namespace clsan::programs
