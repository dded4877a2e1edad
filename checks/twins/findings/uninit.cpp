#include <fmt/format.h>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"
#include "device/abi/poison.h"

namespace clsan::twins {
namespace {

std::string what_was_read(const FaultRecord& access, const AccessObject& object) {
  const compiler::Declared* variable = access.private_variable();
  if (!variable || variable->kind == compiler::Declared::Kind::array) return object.place(access.offset, access.site());
  return access.offset == 0 ? object.label : fmt::format("{}, at byte {}", object.label, access.offset);
}

void add_use(report::Finding& finding, const FaultRecord& access) {
  const compiler::Position& at = access.launch->twin->sites.at(abi::clsan_site_of_use(access.use)).position;
  const std::uint32_t use = abi::clsan_use_of(access.use);
  const char* effect = use == abi::CLSAN_AS_CONDITION ? "decided a branch" : "reached a result";
  if (use == abi::CLSAN_AS_ADDRESS) effect = "decided an address";
  // SPIR-V without debug information has no lines.
  finding.message += fmt::format(" The value {}{}.", effect, at.line == 0 ? "" : fmt::format(" on line {}", at.line));
  // A read has one finding, whichever use a launch comes to first.
  const std::string variant = finding.variant;
  if (at.line != access.site().position.line || at.file != access.site().position.file)
    place_other_at(finding, at, access);
  finding.variant = variant;
}

const char* way_to_initialise(const FaultRecord& access, const AccessObject& object) {
  if (access.fault == abi::CLSAN_PARTLY_UNINIT)
    return "this is harmless if nothing looks at those members or lanes. Otherwise write them first.";
  if (access.private_variable())
    return "private memory starts undefined. Initialise it where it is declared, or write it on every path to this "
           "read.";
  if (access.is_in_local())
    return "local memory starts undefined in every work-group. Write each element that is read, then call barrier.";
  if (object.range && object.range->pooled)
    return "memory from a pool holds whatever its last user left. Fill or write all that the kernel reads.";
  return "new memory is undefined, though drivers often give zeros. Fill or write all that the kernel reads, as with "
         "clEnqueueFillBuffer.";
}

}  // namespace

report::Finding uninit_read(const FaultRecord& access) {
  const AccessObject object{access};
  const bool is_partial = access.fault == abi::CLSAN_PARTLY_UNINIT;
  report::Finding finding = about_access(report::Kind::uninit_read, access, object);
  finding.offset = access.offset;
  finding.access_size = access.site().size;
  if (object.memory) finding.buffer_size = object.usable_size;
  finding.message = fmt::format("Work-item ({}) read {}, and nothing had written {}.", fmt::join(access.work_item, ","),
                                what_was_read(access, object), is_partial ? "some of its bytes" : "it");
  if (access.use != 0) add_use(finding, access);
  if (access.count > 1) {
    finding.details.push_back(fmt::format("{} such {} in {}; the last was at byte {}.", access.count,
                                          access.use != 0 ? "uses" : "reads", launch_of(access), access.farthest));
  }
  if (is_partial) finding.severity = report::Severity::warning;
  finding.hint = way_to_initialise(access, object);
  add_launch(finding, access);
  return finding;
}

}  // namespace clsan::twins
