#include "checks/bounds/binding.h"

#include "shadow/describe.h"

namespace clsan::bounds {

report::Finding about_binding(report::Kind kind, const Binding& binding) {
  report::Finding finding = shadow::about_argument(kind, *binding.kernel.signature, binding.index);
  finding.launch = binding.launch;
  if (const shadow::Memory* memory = binding.memory()) {
    finding.buffer_size = binding.size();
    finding.stacks = {shadow::creation_of(*memory)};
    if (const auto& range = binding.argument().range) shadow::explain_range(finding, *memory, *range);
  }
  return finding;
}

std::string label_of(const Binding& binding) {
  return shadow::argument_label(*binding.kernel.signature, binding.index);
}

}  // namespace clsan::bounds
