#include "checks/source/uninitialised.h"

#include "config/current.h"
#include "shadow/check.h"
#include "shadow/describe.h"

namespace clsan::source {
namespace {

struct VariablesReported : shadow::State {
  report::OncePerScope once;
};

}  // namespace

void report_uninitialised_variables(const shadow::Signature& signature) {
  if (signature.source->flaws.empty() || !config::current().uninit_reads) return;
  if (!signature.state<VariablesReported>().once.claim()) return;
  for (const compiler::Flaw& flaw : signature.source->flaws) {
    if (flaw.kind != compiler::Flaw::Kind::uninit_read || flaw.kernel != signature.name) continue;
    report::Finding finding{.kind = report::Kind::uninit_read,
                            .message = flaw.message,
                            .hint = flaw.hint,
                            .kernel = flaw.kernel,
                            .variant = flaw.variable};
    shadow::place_at(finding, flaw.position);
    shadow::report_at_launch(std::move(finding));
  }
}

}  // namespace clsan::source
