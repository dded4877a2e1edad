#include "checks/source/accesses.h"

#include <fmt/format.h>

#include "checks/bounds/index_values.h"
#include "shadow/describe.h"
#include "shadow/tolerated_views.h"

namespace clsan::source {
namespace {

using compiler::Access;
using report::Kind;

report::Finding about_access(Kind kind, const bounds::Binding& binding, const Access& access, bounds::Item item) {
  report::Finding finding = bounds::about_binding(kind, binding);
  shadow::place_at(finding, access.position, *binding.kernel.signature);
  bounds::add_index_values(finding, access.variables, binding.inputs(), item);
  for (size_t axis = 0; axis < item.size(); ++axis) item[axis] += binding.geometry.offset[axis];
  finding.work_item = item;
  if (access.size > 0) finding.access_size = access.size;
  return finding;
}

std::string outside_hint(const bounds::Binding& binding, const Access& access, const bounds::Witness& witness) {
  const bounds::Bounds bounds = binding.bounds();
  if (!binding.memory()) return "pass a buffer, or test the pointer in the kernel. Check that its creation succeeded.";
  if (witness.offset < bounds.begin) return "the index is negative. Guard the first work-items, or clamp the index.";
  const std::uint64_t element = binding.facts().size;
  const auto reach = bounds::reach_of(access, binding.inputs());
  const std::uint64_t needed = reach && element > 0 ? reach->highest.offset / element + 1 : 0;
  if (element > 1 && needed == binding.size()) {
    return fmt::format("the size seems to be in elements. {} of {} take {} bytes.", counted(needed, "element"),
                       binding.facts().type, needed * element);
  }
  if (element > 0 && needed > bounds.end / element) {
    return fmt::format("the launch reaches element {}, and there is room for {}. Guard the index, or allocate more.",
                       needed - 1, bounds.end / element);
  }
  return "guard the index, or allocate more.";
}

}  // namespace

std::optional<report::Finding> access_against_flags(const bounds::Binding& binding, const Access& access) {
  const cl_mem_flags flags = binding.memory()->flags;
  const bool writes = access.writes && (flags & CL_MEM_READ_ONLY);
  if (!writes && !(access.reads && (flags & CL_MEM_WRITE_ONLY))) return std::nullopt;
  const auto item = bounds::any_witness(access, binding.inputs());
  if (!item) return std::nullopt;

  report::Finding finding = about_access(writes ? Kind::readonly_write : Kind::writeonly_read, binding, access, *item);
  if (!writes) finding.severity = report::Severity::warning;
  finding.message =
      fmt::format("In launch {}, work-item ({}) {} {}, whose {} was created with {}.", binding.launch,
                  fmt::join(*finding.work_item, ","), writes ? "writes to" : "reads from", bounds::label_of(binding),
                  shadow::noun_for(*binding.memory()), writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
  finding.hint = "the flag says what kernels do, not the host. Use CL_MEM_READ_WRITE, or check the arguments' order.";
  return finding;
}

report::Finding access_outside(const bounds::Binding& binding, const Access& access, const bounds::Witness& witness) {
  const auto& range = binding.argument().range;
  const bool writes = !access.reads;
  report::Finding finding = about_access(writes ? Kind::oob_write : Kind::oob_read, binding, access, witness.item);
  const bounds::Bounds bounds = binding.bounds();
  finding.offset = range ? witness.offset - bounds.begin : witness.offset;
  std::string extent = binding.memory() ? "has " + counted(binding.size(), "byte") : "is null";
  if (binding.argument().is_freed()) extent = "had been freed";
  if (bounds.begin != 0 && !range) extent = "is " + shadow::value_of(binding.parameter(), binding.argument());
  finding.message = fmt::format("Work-item ({}) {} {} at byte {} of {}, which {}.", fmt::join(*finding.work_item, ","),
                                writes ? "writes" : "reads", counted(access.size, "byte"), *finding.offset,
                                bounds::label_of(binding), extent);
  finding.details.push_back(fmt::format("This follows from the source and the arguments of launch {} ({}).",
                                        binding.launch, shadow::sizes_of(binding.geometry)));
  finding.hint = outside_hint(binding, access, witness);
  if (range) {
    shadow::explain_leaving(finding, *range);
    auto reach = bounds::reach_of(access, binding.inputs()).value_or(bounds::Reach{witness, witness});
    reach.include(witness);
    const std::int64_t end = reach.highest.offset + static_cast<std::int64_t>(access.size);
    shadow::tolerate_leaving(finding, binding.argument(), {reach.lowest.offset - bounds.begin, end - bounds.begin});
  }
  return finding;
}

}  // namespace clsan::source
