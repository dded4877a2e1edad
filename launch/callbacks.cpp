#include "launch/callbacks.h"

#include <array>
#include <span>

#include "checks/twins/program_twins.h"
#include "driver/callback.h"
#include "launch/trackers.h"
#include "report/attempt.h"
#include "shadow/objects.h"
#include "shadow/staging.h"

namespace clsan::launch {
namespace {

void prepare(const shadow::Context& context, std::span<const std::shared_ptr<shadow::Object>> programs) {
  for (const auto& tracker : all_trackers()) {
    if (&tracker->context() != &context || tracker->is_closed()) continue;
    tracker->prepare_for_callbacks(uses_twins(config::current()));
    shadow::pinned_memory(context, tracker->device(), 1);
    if (!uses_twins(config::current())) continue;
    for (const auto& object : programs) {
      auto& program = static_cast<shadow::Program&>(*object);
      if (program.context.get() == &context && program.kernels > 0)
        twins::ProgramTwins::of(program)->prepare_for_callbacks(tracker->device(), uses_deep_twins(config::current()));
    }
  }
}

}  // namespace

void prepare_for_callbacks(const shadow::Context& context) noexcept {
  if (!in_callback) report::attempt([&] { prepare(context, shadow::live_objects(shadow::ObjectType::program)); });
}

void prepare_for_callbacks(const shadow::Kernel& kernel) noexcept {
  const shadow::Context& context = *kernel.program->context;
  if (in_callback || context.pending_callbacks == 0) return;
  report::attempt([&] { prepare(context, std::array<std::shared_ptr<shadow::Object>, 1>{kernel.program}); });
}

void prepare_for_callbacks(const shadow::Queue& queue) noexcept {
  if (queue.context->pending_callbacks > 0) prepare_for_callbacks(*queue.context);
}

}  // namespace clsan::launch
