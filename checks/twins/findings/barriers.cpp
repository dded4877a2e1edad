#include <fmt/format.h>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"

namespace clsan::twins {

report::Finding barrier_divergence(const FaultRecord& access) {
  report::Finding finding = about_access(report::Kind::barrier_divergence, access, AccessObject{access});
  const std::string item = fmt::format("({})", fmt::join(access.work_item, ","));
  const std::string other = fmt::format("({})", fmt::join(*access.other_item, ","));
  finding.variant = std::to_string(static_cast<int>(access.fault));
  if (access.fault == abi::CLSAN_COPY_UNAWAITED) {
    finding.message =
        fmt::format("Work-item {} ended without waiting for all its async copies, of which this was the last.", item);
    finding.hint = "pass each copy's event to wait_group_events before the kernel ends.";
  } else if (access.fault == abi::CLSAN_NO_SUCH_COPY) {
    finding.severity = report::Severity::warning;
    finding.message = fmt::format("Work-item {} waited for an event that no async copy has returned.", item);
    finding.hint = "assign the result of the copy to this event. A copy that is given the event 0 makes a new one.";
  } else if (access.fault == abi::CLSAN_COPY_DIFFERS) {
    finding.other_work_item = access.other_item;
    finding.message =
        fmt::format("Work-items {} and {} of one work-group gave this async copy different arguments.", item, other);
    finding.hint =
        "the group makes one copy together, so its pointers and count may depend on get_group_id but not on a "
        "work-item's own id.";
  } else if (access.fault == abi::CLSAN_MISLED) {
    finding.severity = report::Severity::warning;
    finding.other_work_item = access.other_item;
    finding.message = fmt::format(
        "Work-items {} and {} of one work-group disagree on this condition, which may decide whether they reach a "
        "barrier. The driver sent both the way of the second, so this launch's results may be wrong.",
        item, other);
    finding.hint = "let the whole group enter and leave a loop with a barrier together, and guard the work inside it.";
  } else {
    finding.other_work_item = access.other_item;
    if (access.other()) place_other_at(finding, access.other()->position, access);
    finding.message =
        access.other()
            ? fmt::format(
                  "Work-item {} reached this call, but {} of the same work-group went the other way at the condition "
                  "on line {}.",
                  item, other, access.other()->position.line)
            : fmt::format(
                  "Work-item {} passed other barriers than {} of the same work-group did, the last of them here.", item,
                  other);
    finding.hint =
        "every work-item of a group must reach each barrier and async copy, equally often. Guard the work around it, "
        "and not the call itself.";
  }
  add_launch(finding, access);
  return finding;
}

}  // namespace clsan::twins
