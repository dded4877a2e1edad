#include "compiler/tool/passes/table.h"

#include "compiler/tool/analysis/unsupported.h"
#include "compiler/tool/frontend/build_options.h"
#include "device/sources.h"

namespace clsan::compiler {

// Each is defined in the file of its name.
using PassMaker = std::unique_ptr<Pass>(const PassInputs&);
PassMaker make_bounds_pass, make_lean_pass, make_uninit_pass, make_races_pass, make_shadow_pass, make_barriers_pass,
    make_pocl_barrier_blocks_pass, make_pocl_joins_pass, make_pocl_outlining_pass;
PassMaker make_compact_pass, make_division_pass, make_event_arrays_pass, make_events_pass, make_finite_math_pass,
    make_lean_deep_pass, make_lockstep_pass, make_nan_pass;

namespace {

enum class When : std::uint8_t {
  always,
  requested,  ///< TwinRequest::passes names it.
  deep,       ///< These share shadow memory and its epochs, so a twin has all of them or none.
  deep_on_gpu,
  lean_and_deep,
  compact,
  on_cpu,
  finite_math,  ///< A unit's options promise that there are no NaNs and no infinities.
};

struct PassRow {
  std::string_view name;
  When when;
  PassMaker* make;
  std::string_view device_files[2];  ///< Each may use those before it.
};

constexpr PassRow kPasses[] = {
    // It comes first, so that it learns where each access goes whether or not the others allow it.
    {kNanPass, When::requested, make_nan_pass, {"nan.cl"}},
    {"bounds", When::always, make_bounds_pass, {"bounds.cl"}},
    {kLeanPass, When::requested, make_lean_pass, {"lean.cl"}},
    {"event_arrays", When::always, make_event_arrays_pass, {"event_arrays.cl"}},
    {"division", When::always, make_division_pass, {"division.cl"}},
    {"finite_math", When::finite_math, make_finite_math_pass, {"finite_math.cl"}},
    {kUninitPass, When::deep, make_uninit_pass, {"uninit.cl"}},
    {kRacesPass, When::deep, make_races_pass, {"races.cl", "shortcuts.cl"}},
    {"events", When::deep, make_events_pass, {"events.cl"}},
    {"shadow", When::deep, make_shadow_pass, {"shadow.cl"}},
    {"compact", When::compact, make_compact_pass, {"abi/compact.h", "compact.cl"}},
    {"lean_deep", When::lean_and_deep, make_lean_deep_pass, {"lean_cells.cl", "lean_deep.cl"}},
    {"lockstep", When::deep_on_gpu, make_lockstep_pass},
    {kBarriersPass, When::deep, make_barriers_pass, {"barriers.cl"}},
    {kPoclBarrierBlocksPass, When::requested, make_pocl_barrier_blocks_pass},
    {"pocl_joins", When::on_cpu, make_pocl_joins_pass},
    {"pocl_outlining", When::on_cpu, make_pocl_outlining_pass},
};

bool has_finite_math_unit(const TwinRequest& request) {
  return llvm::any_of(request.program.units, [](const Unit& unit) {
    const std::vector<std::string> flags = parse_build_options(unit.options).language_flags;
    return llvm::is_contained(flags, "-cl-fast-relaxed-math") || llvm::is_contained(flags, "-cl-finite-math-only");
  });
}

bool runs(const PassRow& row, const TwinRequest& request) {
  if (row.when == When::requested) return request.asks_for(row.name);
  if (row.when == When::deep) return request.is_deep();
  if (row.when == When::deep_on_gpu) return request.is_deep() && request.is_for_gpu;
  if (row.when == When::lean_and_deep) return request.is_deep() && request.is_lean();
  if (row.when == When::compact) return request.is_compact();
  if (row.when == When::finite_math) return has_finite_math_unit(request);
  return row.when == When::always || !request.is_for_gpu;
}

}  // namespace

Passes make_passes(const PassInputs& inputs) {
  for (const std::string& name : inputs.request.passes) {
    if (llvm::none_of(kPasses, [&](const PassRow& row) { return row.name == name; }))
      throw Unsupported("there is no pass called " + name);
  }
  Passes passes;
  for (const PassRow& row : kPasses) {
    if (runs(row, inputs.request)) passes.push_back(row.make(inputs));
  }
  return passes;
}

Code device_code(const TwinRequest& request) {
  Code text = device::twin_runtime(request.has_64_bit_atomics);
  if (request.is_deep()) {
    for (const char* file : {"abi/bitmap.h", "abi/shadow.h", "abi/poison.h", "poison.cl"})
      text += device::source_of(file);
  }
  if (request.asks_for(kNanPass) || has_finite_math_unit(request))
    text.append(device::source_of("abi/floats.h")).append(device::source_of("floats.cl"));
  for (const PassRow& row : kPasses) {
    for (const std::string_view file : row.device_files) {
      if (runs(row, request) && !file.empty()) text += device::source_of(file);
    }
  }
  return text.append(device::source_of("pointers.cl"));
}

}  // namespace clsan::compiler
