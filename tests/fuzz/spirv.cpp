// Any bytes as a SPIR-V module.

#include "compiler/spirv/front_end.h"
#include "fuzzer.h"

void clsan::testing::try_input(std::string_view input) {
  compiler::TwinRequest request{.program = {{{.source = std::string(input), .is_il = true}}}};
  const compiler::Facts facts = compiler::spirv::find_facts(request.program);
  if (input.size() % 8 == 0) request.passes = {compiler::kRacesPass};
  const compiler::Twin twin = compiler::spirv::rewrite(request);
  require(twin.failure.empty() != twin.units.empty());
  if (facts.errors.empty() && twin.failure.empty()) require(twin.kernels.size() == facts.kernels.size());
}
