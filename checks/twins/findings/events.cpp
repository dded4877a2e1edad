#include <fmt/format.h>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"

namespace clsan::twins {

report::Finding copy_in_flight(const FaultRecord& access) {
  const AccessObject object{access};
  report::Finding finding = about_access(report::Kind::data_race, access, object);
  finding.offset = access.offset;
  finding.access_size = access.site().size;
  if (access.other()) place_other_at(finding, access.other()->position, access);
  finding.message = fmt::format(
      "Work-item ({}) {} {}, while an async copy to it may still have been in flight. The kernel had waited, but not "
      "for that copy's event.",
      fmt::join(access.work_item, ","), access.site().writes ? "wrote" : "read",
      object.place(access.offset, access.site()));
  finding.hint = "pass the event that this copy returned to wait_group_events first. A barrier does not wait for it.";
  add_launch(finding, access);
  return finding;
}

}  // namespace clsan::twins
