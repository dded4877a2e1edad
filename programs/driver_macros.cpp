#include "programs/driver_macros.h"

#include <algorithm>

#include "programs/macro_probe.h"

namespace clsan::programs {
namespace {

using compiler::Dialect;
using Macros = std::map<std::string, std::string>;

/// What a reading has assumed, and the dialect does not yet vouch for.
struct Questions {
  Questions(const compiler::Facts& facts, const Dialect& dialect) {
    for (const auto& [name, assumed] : facts.outside_macros) {
      if (dialect.macros.contains(name) || std::ranges::count(dialect.absent, name) > 0) continue;
      names.insert(name);
      // Where Clang has a definition such as M_PI's, the driver's is taken to mean the same.
      if (assumed != "") valued.insert(name);
    }
    for (const std::string& test : facts.feature_tests) {
      if (!dialect.feature_tests.contains(test)) valued.insert(*names.insert(test).first);
    }
  }

  std::set<std::string> names;
  std::set<std::string> valued;
};

/// PoCL renames built-in functions with macros, as `min` to `_cl_min`. Clang knows them by their first names.
bool renames_built_in(const std::string& name, const std::string& value) { return value == "_cl_" + name; }

/// Enters the answers that contradict the reading.
void correct(Dialect& dialect, const compiler::Facts& facts, const Questions& questions, const Macros& answers) {
  for (const std::string& name : questions.names) {
    const auto answer = answers.contains(name) ? std::optional{answers.at(name)} : std::nullopt;
    if (!facts.outside_macros.contains(name)) {
      dialect.feature_tests[name] = answer.value_or("0");
      continue;
    }
    const std::optional<std::string>& assumed = facts.outside_macros.at(name);
    if (answer == assumed || (answer && assumed && (assumed->empty() || answer == kUnknownValue))) continue;
    if (answer) {
      dialect.macros[name] = renames_built_in(name, *answer) ? name : *answer;
    } else {
      dialect.absent.push_back(name);
    }
  }
}

}  // namespace

std::shared_ptr<compiler::Analysis> with_drivers_macros(std::shared_ptr<compiler::Analysis> analysis,
                                                        cl_context context, const Device& device) {
  // Other branches may test further names. Each round adds to a dialect, so there is a last one.
  while (const auto facts = analysis->wait().facts) {
    if (facts->outside_macros.empty() && facts->feature_tests.empty()) break;
    compiler::Request request = analysis->self_contained();
    bool is_corrected = false;
    for (compiler::Unit& unit : request.units) {
      const Questions questions{*facts, unit.dialect};
      const auto answers = predefined_among(questions.names, questions.valued, context, device, unit.options);
      if (!answers) return nullptr;
      const Dialect before = unit.dialect;
      correct(unit.dialect, *facts, questions, *answers);
      is_corrected |= unit.dialect != before;
    }
    if (!is_corrected) break;
    analysis = std::make_shared<compiler::Analysis>(std::move(request));
  }
  return analysis;
}

}  // namespace clsan::programs
