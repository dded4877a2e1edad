#include <fmt/format.h>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"

namespace clsan::twins {

report::Finding uninit_read(const FaultRecord& access) {
  const AccessObject object{access};
  const bool is_partial = access.fault == abi::CLSAN_PARTLY_UNINIT;
  report::Finding finding = about_access(report::Kind::uninit_read, access, object);
  finding.offset = access.offset;
  finding.access_size = access.site().size;
  if (object.memory) finding.buffer_size = object.memory->size;
  finding.message = fmt::format("Work-item ({}) read {}, and nothing had written {}.", fmt::join(access.work_item, ","),
                                object.place(access.offset, access.site()), is_partial ? "some of its bytes" : "it");
  if (access.count > 1) {
    finding.details.push_back(
        fmt::format("{} such reads in {}; the last was at byte {}.", access.count, launch_of(access), access.farthest));
  }
  if (is_partial) {
    finding.severity = report::Severity::warning;
    finding.hint = "this is harmless if the kernel ignores those members or lanes. Otherwise write them first.";
  } else if (access.site().may_go_unused) {
    finding.severity = report::Severity::warning;
    finding.hint = "this is harmless if these work-items never use the value. Otherwise write the element first.";
  } else if (access.is_in_local()) {
    finding.hint =
        "local memory starts undefined in every work-group. Write each element that is read, then call barrier.";
  } else {
    finding.hint =
        "new memory is undefined, though drivers often give zeros. Fill or write all that the kernel reads, as with "
        "clEnqueueFillBuffer.";
  }
  add_launch(finding, access);
  return finding;
}

}  // namespace clsan::twins
