#include "shadow/indirect_access.h"

#include <map>
#include <mutex>

#include "shadow/visibility.h"

namespace clsan::shadow {
namespace {

/// Of a context.
struct Reachable : State {
  std::mutex mutex;
  std::map<const void*, std::shared_ptr<Memory>> copies;  ///< By pointer.
};

}  // namespace

void add_reachable(const Memory& memory) {
  auto copy = std::make_shared<Memory>(memory.memory_type);
  copy->usm = memory.usm;
  copy->created_at = memory.created_at;
  copy->whole_size = copy->size = memory.size;
  copy->flags = memory.flags;
  copy->allocation = memory.allocation;
  auto& reachable = memory.context->state<Reachable>();
  const std::lock_guard lock{reachable.mutex};
  reachable.copies[memory.handle] = std::move(copy);
}

void remove_reachable(const Memory& memory) {
  auto& reachable = memory.context->state<Reachable>();
  const std::lock_guard lock{reachable.mutex};
  if (const auto removed = reachable.copies.extract(memory.handle)) removed.mapped()->holds = 0;
}

std::optional<std::vector<Argument>> reachable_in(const Context& context, const std::vector<Usm>& kinds, size_t most) {
  auto& reachable = context.state<Reachable>();
  const std::lock_guard lock{reachable.mutex};
  if (reachable.copies.size() > most) return std::nullopt;
  std::vector<Argument> found;
  for (const auto& [pointer, copy] : reachable.copies) {
    if (std::ranges::count(kinds, copy->usm) > 0) found.push_back({.kind = Argument::Kind::pointer, .object = copy});
  }
  return found;
}

bool may_have_unscanned_writer(const Memory& memory) {
  return memory.whole().usm != Usm::none && visibility().unscanned_usm_writes;
}

}  // namespace clsan::shadow
