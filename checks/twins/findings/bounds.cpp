#include <fmt/format.h>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"
#include "checks/twins/findings/variables.h"
#include "shadow/describe.h"
#include "shadow/overrun_hints.h"
#include "shadow/tolerated_views.h"

namespace clsan::twins {
namespace {

using report::Kind;

Kind kind_of(const FaultRecord& access, const AccessObject& object) {
  if (object.is_freed) return Kind::use_after_release;
  if (access.fault == abi::CLSAN_MISALIGNED) return Kind::misaligned_access;
  if (access.fault == abi::CLSAN_OUTSIDE) return access.site().writes ? Kind::oob_write : Kind::oob_read;
  const bool is_read_only = object.memory ? (object.memory->flags & CL_MEM_READ_ONLY) != 0 : access.site().writes;
  return is_read_only ? Kind::readonly_write : Kind::writeonly_read;
}

std::string hint_for_outside(const FaultRecord& access, const AccessObject& object) {
  if (object.is_null) {
    return object.argument ? "check that the buffer was created, or test the pointer before using it."
                           : "the pointer was set to null, or never set.";
  }
  const compiler::Site& site = access.site();
  const bool before = access.offset < 0;
  const bool is_one_sided = before == (access.farthest < 0);
  const std::int64_t other_end = is_one_sided ? access.farthest : access.offset;
  return shadow::overrun_hint({.first = std::min(access.offset, other_end),
                               .last = std::max(access.offset, other_end) + static_cast<std::int64_t>(site.size) - 1,
                               .size = static_cast<std::int64_t>(access.object_size),
                               .element = static_cast<std::int64_t>(site.element_size),
                               .type = site.element_type,
                               .is_declared = object.is_declared},
                              access.launch->geometry);
}

/// Completes "which ...".
std::string size_of(const FaultRecord& access, const AccessObject& object) {
  if (object.is_null) return "is null";
  const bool is_freed = object.range && object.range->is_freed();
  return is_freed ? "had been freed" : "has " + counted(access.object_size, "byte");
}

/// Completes "Work-item (1,0,0) read ...", and gives the hint.
void explain_bytes(const FaultRecord& access, const AccessObject& object, report::Finding& finding) {
  const compiler::Site& site = access.site();
  finding.offset = access.offset;
  finding.access_size = site.size;
  finding.buffer_size = access.object_size;
  finding.message += fmt::format("{} at byte {} of {}, ", counted(site.size, "byte"), access.offset, object.label);
  if (finding.kind == Kind::misaligned_access) {
    finding.message += fmt::format("which is not a multiple of {}.", site.alignment);
    finding.hint =
        fmt::format("every {} must lie at a multiple of {} bytes. vloadn and vstoren need only a lane's alignment.",
                    site.element_type, site.alignment);
  } else if (finding.kind == Kind::readonly_write) {
    finding.message += "which was created with CL_MEM_READ_ONLY.";
    finding.hint = "that flag is a promise about kernels, not the host. Create it with CL_MEM_READ_WRITE.";
  } else if (finding.kind == Kind::writeonly_read) {
    finding.severity = report::Severity::warning;
    finding.message += "which was created with CL_MEM_WRITE_ONLY.";
    finding.hint = "most drivers allow it, but the value is undefined. Create it with CL_MEM_READ_WRITE.";
  } else {
    finding.message += fmt::format("which {}.", size_of(access, object));
    finding.hint = hint_for_outside(access, object);
  }
}

void explain_without_offset(const FaultRecord& access, const AccessObject& object, report::Finding& finding) {
  const compiler::Site& site = access.site();
  finding.access_size = site.size;
  finding.buffer_size = access.object_size;
  finding.message += counted(site.size, "byte");
  if (finding.kind == Kind::misaligned_access) {
    finding.message += fmt::format(" of {}, at an offset that is not a multiple of {}.", object.label, site.alignment);
  } else {
    finding.message += fmt::format(" outside {}, which {}.", object.label, size_of(access, object));
  }
  finding.hint = "if it happens again, another report gives the offset. With --lean-twins=0 the first one does.";
  // That report must not be merged into this one.
  finding.variant += " without an offset";
}

void explain_stale_pointer(const FaultRecord& access, const AccessObject& object, report::Finding& finding) {
  if (access.has_offset) finding.offset = access.offset;
  finding.access_size = access.site().size;
  finding.buffer_size = object.memory->size;
  finding.message += fmt::format("{}{} of {}, which had been freed.", counted(access.site().size, "byte"),
                                 access.has_offset ? fmt::format(" at byte {}", access.offset) : "", object.label);
  finding.hint = "free it only after its last use, or clear the pointers to it first.";
}

void explain_leaving(const FaultRecord& access, const AccessObject& object, report::Finding& finding) {
  shadow::explain_leaving(finding, *object.range);
  // A member's bounds are not the view's.
  if (!object.argument || access.object_size != object.usable_size) return;
  const auto [first, last] = std::minmax(access.offset, access.farthest);
  shadow::tolerate_leaving(finding, access.launch->arguments->list[*object.argument],
                           {first, last + static_cast<std::int64_t>(access.site().size)});
}

void explain_pixel(const FaultRecord& access, const AccessObject& object, report::Finding& finding) {
  finding.message += fmt::format("pixel ({}) of {}", fmt::join(access.pixel, ","), object.label);
  finding.message += object.memory ? fmt::format(", which is {}.", shadow::extent(object.memory->pixels, 3)) : ".";
  finding.hint = access.site().writes
                     ? "compare the coordinates with the image's size before writing."
                     : "only a sampler with an addressing mode makes a read outside the image defined.";
}

}  // namespace

report::Finding bad_access(const FaultRecord& access) {
  const compiler::Site& site = access.site();
  const AccessObject object{access};
  const Kind kind = kind_of(access, object);
  report::Finding finding = about_access(kind, access, object);

  const bool wrote = site.writes && kind != Kind::writeonly_read;
  finding.message = fmt::format("Work-item ({}) {} ", fmt::join(access.work_item, ","), wrote ? "wrote" : "read");
  auto explain = access.has_offset ? explain_bytes : explain_without_offset;
  if (object.is_freed) explain = explain_stale_pointer;
  (site.is_image ? explain_pixel : explain)(access, object, finding);
  add_variables(finding, access, object);
  if (access.fault == abi::CLSAN_OUTSIDE && object.range && !object.is_declared)
    explain_leaving(access, object, finding);
  if (access.count > 1) {
    std::string line = fmt::format("{}{} such {} in {}", access.is_noted ? "At least " : "", access.count,
                                   wrote ? "writes" : "reads", launch_of(access));
    if (!site.is_image && access.farthest != access.offset)
      line += fmt::format("; the farthest was at byte {}", access.farthest);
    finding.details.push_back(line + ".");
  }
  if (access.is_noted)
    finding.details.emplace_back("That launch ran a lean twin, which records only one bad access of each work-item.");
  add_launch(finding, access);
  return finding;
}

}  // namespace clsan::twins
