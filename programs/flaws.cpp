#include "programs/flaws.h"

#include "programs/build_log.h"
#include "report/ignore_comments.h"
#include "shadow/call.h"
#include "shadow/describe.h"
#include "shadow/program_source.h"

namespace clsan::programs {
namespace {

/// address-space-cast and arg-declaration. `build_log` is the driver's log of a failed build, or empty to quote none.
report::Finding source_flaw(const compiler::Flaw& flaw, const shadow::ProgramSource& source, bool built,
                            std::string_view build_log) {
  const bool is_cast = flaw.kind == compiler::Flaw::Kind::address_space_cast;
  report::Finding finding{.kind = is_cast ? report::Kind::address_space_cast : report::Kind::arg_declaration,
                          .message = flaw.message,
                          .hint = flaw.hint,
                          .arg_index = flaw.arg_index,
                          .variant = flaw.message};
  if (!flaw.kernel.empty()) finding.kernel = flaw.kernel;
  if (!flaw.arg_name.empty()) finding.arg_name = flaw.arg_name;
  shadow::place_at(finding, flaw.position, &source);
  if (built) {
    finding.details.emplace_back(is_cast ? "This driver builds it, but the pointer then leads to other memory."
                                         : "This driver builds it, but others refuse.");
  } else {
    finding.details.emplace_back(build_log.empty() ? "The build failed." : "The build failed, with this log:");
    quote_log(build_log, finding.details);
  }
  return finding;
}

/// PoCL accepts -cl-std=CL2.0 and announces the generic address space, yet takes unqualified pointers as private.
std::vector<compiler::Flaw> casts_without_generic_space(compiler::Analysis& analysis) {
  compiler::Request request = analysis.self_contained();
  for (compiler::Unit& unit : request.units) unit.options += " -cl-std=CL1.2";
  const auto facts = compiler::Analysis{std::move(request)}.wait().facts;
  auto flaws = facts ? facts->flaws : std::vector<compiler::Flaw>{};
  std::erase_if(flaws,
                [](const compiler::Flaw& flaw) { return flaw.kind != compiler::Flaw::Kind::address_space_cast; });
  return flaws;
}

}  // namespace

void report_on_source(const shadow::Program& program, const std::shared_ptr<compiler::Analysis>& analysis, bool built) {
  const auto& [facts, failure] = analysis->wait();
  if (!facts || (built && !facts->errors.empty())) {
    report::gap(report::Gap::source_not_analysed, {.values = {facts ? facts->errors.front() : failure}});
    return;
  }
  for (const auto& [file, line, kinds] : facts->ignore_comments) report::check_ignore_comment(file, line, kinds);
  std::string log = built ? "" : build_log(program);
  const bool refused_a_cast = log.find("' to type '__private ") != std::string::npos;
  auto flaws = facts->flaws;
  // These do no harm until their kernel is launched.
  std::erase_if(flaws, [](const compiler::Flaw& flaw) { return flaw.kind == compiler::Flaw::Kind::uninit_read; });
  if (flaws.empty() && refused_a_cast) flaws = casts_without_generic_space(*analysis);
  const shadow::ProgramSource source{analysis, program.created_at};
  // The log covers all the flaws, so only the first report quotes it.
  for (const compiler::Flaw& flaw : flaws)
    shadow::report_here(source_flaw(flaw, source, built, std::exchange(log, "")));
}

}  // namespace clsan::programs
