#include "launch/hang.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::launch {

report::Finding hang(const std::shared_ptr<const shadow::Launch>& launch, std::chrono::milliseconds limit) {
  const std::string& name = launch->signature->name;
  return {.kind = report::Kind::hang,
          .message = fmt::format("Kernel {} has run for more than {} s in launch {} and has not finished.", name,
                                 std::chrono::duration<double>{limit}.count(), launch->number),
          .details = shadow::describe(shadow::LaunchRange{launch, launch}),
          .hint =
              "look for a loop that never ends with the arguments above, or work-items that wait for each other. If "
              "the kernel is only slow, raise the watchdog's limit.",
          .kernel = name,
          .launch = launch->number,
          .stacks = {report::enqueue_of("kernel", launch->enqueued_at)}};
}

}  // namespace clsan::launch
