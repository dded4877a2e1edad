#include "cli/check/command.h"

#include <cstdlib>
#include <iostream>
#include <set>

#include "cli/check/diagnostic.h"
#include "cli/check/source_file.h"
#include "cli/failure.h"
#include "compiler/client/analysis.h"
#include "config/session.h"
#include "report/ignore_comments.h"
#include "report/reporter.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

constexpr int kFoundErrors = 1;

// The analysis reads its options from the reporter. A check is no run, so it leaves logs and sessions alone.
void apply(config::Options options) {
  options.log_file.clear();
  options.json.clear();
  ::unsetenv(config::kSessionVariable);
  report::start(options);
}

std::vector<std::string> diagnostics_of(const compiler::Unit& unit) {
  compiler::Analysis analysis({{unit}});
  const auto& [facts, failure] = analysis.wait();
  if (!facts) throw Failure("cannot check " + quote(unit.name) + ": " + printable(failure));
  std::vector<std::string> texts;
  texts.reserve(facts->flaws.size() + facts->errors.size());
  for (const auto& [file, line, kinds] : facts->ignore_comments) report::check_ignore_comment(file, line, kinds);
  for (const compiler::Flaw& flaw : facts->flaws) {
    if (!report::is_ignored(kind_of(flaw), flaw.position.ignored_kinds)) texts.push_back(diagnostic(flaw));
  }
  for (const std::string& error : facts->errors) texts.push_back(printable(error) + '\n');
  return texts;
}

}  // namespace

Ending execute(const CheckSources& request) {
  const compiler::Dialect dialect = dialect_of(request.build_options);
  apply(request.options);

  // Several files may include the same faulty header.
  std::set<std::string> printed;
  std::size_t checked = 0;
  for (const std::string& path : request.files) {
    try {
      for (const std::string& text : diagnostics_of(read_unit(path, request.build_options, dialect))) {
        if (printed.insert(text).second) std::cerr << text;
      }
      ++checked;
    } catch (const Failure& failure) {
      std::cerr << "clsan: " << failure.what() << '\n';
    }
  }
  if (checked > 0)
    std::cerr << "clsan: " << counted(printed.size(), "error") << " in " << counted(checked, "file") << '\n';
  if (checked < request.files.size()) return {kCannotStart};
  return {printed.empty() ? 0 : kFoundErrors};
}

}  // namespace clsan::cli
