#include "shadow/freed_arguments.h"

namespace clsan::shadow {
namespace {

/// No pool hands this out.
constexpr Span kOfNoPool{-1, -1};

bool lacks_its_range(const Argument& argument) {
  return is_freed_usm(argument) && !(argument.range && is_freed_allocation(*argument.range));
}

}  // namespace

void follow_frees(Kernel& kernel) {
  if (std::ranges::none_of(kernel.arguments->list, lacks_its_range)) return;
  // Several threads may launch one kernel.
  const std::lock_guard lock{kernel.launching};
  for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
    if (!lacks_its_range(kernel.arguments->list[index])) continue;
    Argument& argument = kernel.edit_arguments().list[index];
    const auto pointer = static_cast<std::int64_t>(argument.offset);
    argument.range = std::make_shared<const UsableRange>(
        Span{pointer, pointer}, std::nullopt, PooledRange{.span = kOfNoPool, .freed_at = argument.object->released_at});
  }
}

bool is_freed_allocation(const UsableRange& range) { return range.pooled && range.pooled->span == kOfNoPool; }

}  // namespace clsan::shadow
