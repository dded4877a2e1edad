#include "cli/report/junit.h"

#include <fmt/format.h>

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "cli/report/place.h"
#include "cli/report/prose.h"
#include "support/text.h"

namespace clsan::cli::merge {
namespace {

/// U+FFFE and U+FFFF are all that printable text may hold and XML may not.
std::string for_xml(std::string text) {
  for (const std::string_view forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = 0; (at = text.find(forbidden, at)) != std::string::npos;) text.replace(at, 3, "\xEF\xBF\xBD");
  }
  return text;
}

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = for_xml(printable(value)).c_str();
}

pugi::xml_node add_text(pugi::xml_node parent, const char* name, const std::string& printable_lines) {
  const pugi::xml_node node = parent.append_child(name);
  node.text() = for_xml(printable_lines).c_str();
  return node;
}

pugi::xml_node add_case(pugi::xml_node suite, const std::string& group, const std::string& name) {
  const pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", group);
  set(test, "name", name);
  return test;
}

void set_place(pugi::xml_node test, const MergedFinding& folded, SourceTree& tree) {
  const report::Excerpt place = place_to_show(folded, tree);
  set(test, "file", *place.file);
  if (place.line.value_or(0) > 0) set(test, "line", std::to_string(*place.line));
}

void add_outcome(pugi::xml_node test, const MergedFinding& folded, const std::string& text, bool strict) {
  const pugi::xml_node body = add_text(test, folded.fails(strict) ? "failure" : "system-out", text);
  if (!folded.fails(strict)) return;
  set(body, "type", folded.kind);
  set(body, "message", folded.finding.message);
}

void add_scopes(pugi::xml_node suite, const MergedReport& merged, SourceTree& tree, bool strict) {
  // A scope in which the process died has findings and no record of its own.
  std::map<std::string, std::vector<const MergedFinding*>> scopes;
  for (const auto& [label, seconds] : merged.scopes) scopes.try_emplace(label);
  for (const MergedFinding& folded : merged.findings) {
    if (folded.finding.scope) scopes[*folded.finding.scope].push_back(&folded);
  }
  for (const auto& [label, findings] : scopes) {
    const pugi::xml_node test = add_case(suite, "clsan.scope", label);
    if (const auto ended = merged.scopes.find(label); ended != merged.scopes.end())
      set(test, "time", fmt::format("{:.3f}", ended->second));
    if (findings.empty()) continue;
    // Errors come first, so this one fails if any does.
    const MergedFinding& first = *findings.front();
    set_place(test, first, tree);
    std::string text;
    for (const MergedFinding* folded : findings) text += to_text(*folded);
    add_outcome(test, first, text, strict);
  }
}

void add_findings(pugi::xml_node suite, const MergedReport& merged, SourceTree& tree, bool strict) {
  std::map<std::string, int> uses;
  for (const MergedFinding& folded : merged.findings) {
    if (folded.finding.scope) continue;
    std::string name = headline(folded);
    if (folded.finding.arg_name) name += ", argument " + *folded.finding.arg_name;
    // GitLab keeps only the first test of a name.
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);

    const pugi::xml_node test = add_case(suite, "clsan." + folded.kind, name);
    set_place(test, folded, tree);
    add_outcome(test, folded, to_text(folded), strict);
  }
}

void add_summary(pugi::xml_node suite, const MergedReport& merged, bool strict) {
  pugi::xml_node test = add_case(suite, "clsan", "summary");
  if (const auto reason = gap_in_coverage(merged))
    set(test.append_child(strict ? "failure" : "skipped"), "message", *reason);
  add_text(test, "system-out", closing_text(merged));
}

}  // namespace

std::string to_junit(const MergedReport& merged, SourceTree& tree, bool strict) {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  const pugi::xml_node suite = suites.append_child("testsuite");
  add_scopes(suite, merged, tree, strict);
  add_findings(suite, merged, tree, strict);
  add_summary(suite, merged, strict);

  const auto count = [&](const char* path) { return std::to_string(suite.select_nodes(path).size()); };
  for (const pugi::xml_node node : {suites, suite}) {
    set(node, "name", "clsan");
    set(node, "tests", count("testcase"));
    set(node, "failures", count("testcase/failure"));
    set(node, "errors", "0");
  }
  set(suite, "skipped", count("testcase/skipped"));
  std::ostringstream xml;
  document.save(xml, "  ");
  return std::move(xml).str();
}

}  // namespace clsan::cli::merge
