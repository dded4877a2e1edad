// Warns of an argument that points to freed USM, in a launch whose accesses are not checked. The warning comes before
// the launch, as Intel's CPU runtime crashes on one whose memory it has really been given back.

#include "checks/api/use_after_release.h"
#include "report/reporter.h"
#include "shadow/check.h"
#include "shadow/freed_arguments.h"

namespace clsan::api {
namespace {

class FreedArgumentCheck final : public shadow::Check {
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  cl_int before(shadow::Command& command) override {
    if (!command.launch || !command.launch->has_changed || command.launch->has_exact_bounds) return CL_SUCCESS;
    const shadow::Kernel& kernel = command.launch->kernel;
    for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
      const shadow::Argument& argument = kernel.arguments->list[index];
      const compiler::ParameterFacts* facts = kernel.signature->parameters[index].facts;
      if (!shadow::is_freed_usm(argument) || (facts && !facts->may_read && !facts->may_write)) continue;
      report::Finding finding =
          released_argument(command.call, *kernel.signature, index, *argument.object, report::Stack::capture());
      finding.severity = report::Severity::warning;
      finding.details = {"That is wrong only if the kernel follows the pointer, and this launch has no twin to tell."};
      report::submit(finding);
    }
    return CL_SUCCESS;
  }
};

}  // namespace

std::unique_ptr<shadow::Check> make_freed_argument_check() { return std::make_unique<FreedArgumentCheck>(); }

}  // namespace clsan::api
