#include "shadow/usable_range.h"

#include <fmt/format.h>

#include "report/reporter.h"
#include "shadow/describe.h"
#include "shadow/freed_arguments.h"

namespace clsan::shadow {
namespace {

struct GivenName : State {
  ObjectMutex mutex;
  std::string text;
};

std::string with_name(std::string_view noun, const std::string& name) {
  return name.empty() ? std::string{noun} : fmt::format("{} \"{}\"", noun, name);
}

UsableRange range_in(const PooledBlock& block, const Argument& argument, const std::string& kernel) {
  const Memory& memory = *argument.memory();
  const auto origin = static_cast<std::int64_t>(memory.origin);
  const auto pointer = static_cast<std::int64_t>(argument.offset);
  UsableRange usable{.view = argument.range ? argument.range->view : std::nullopt};
  const Span reach = usable.view.value_or(Span{0, static_cast<std::int64_t>(memory.size)});
  const bool goes_by_pointer = argument.kind == Argument::Kind::pointer && !usable.view;
  auto found = goes_by_pointer ? block.find(pointer) : block.find(Span{origin + reach.begin, origin + reach.end});
  if (found) usable.pooled = std::move(found->range);
  if (!found || usable.is_freed()) {
    const std::int64_t start = usable.view ? reach.begin : pointer;
    usable.span = {start, start};
    return usable;
  }
  if (found->are_several) report::gap(report::Gap::several_live_ranges, {.kernel = kernel});
  usable.span = {std::max(reach.begin, usable.pooled->span.begin - origin),
                 std::min(reach.end, usable.pooled->span.end - origin)};
  return usable;
}

}  // namespace

void follow_pools(Kernel& kernel) {
  // Several threads may launch one kernel.
  const std::lock_guard lock{kernel.launching};
  for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const Argument& argument = kernel.arguments->list[index];
    const Memory* memory = argument.memory();
    const PooledBlock* block = memory && memory->alive() ? PooledBlock::of(*memory) : nullptr;
    if (!block) continue;
    UsableRange usable = range_in(*block, argument, kernel.signature->name);
    if (argument.range && *argument.range == usable) continue;
    kernel.edit_arguments().list[index].range = std::make_shared<const UsableRange>(std::move(usable));
  }
}

std::shared_ptr<const UsableRange> range_from_start(const Memory& memory) {
  const PooledBlock* block = PooledBlock::of(memory);
  auto found = block ? block->find(span_of(memory)) : std::nullopt;
  if (!found || (found->range.is_live() && found->range.span.begin > 0)) return nullptr;
  const Span span = found->range.is_live() ? found->range.span : Span{};
  return std::make_shared<const UsableRange>(span, std::nullopt, std::move(found->range));
}

void set_name(const Memory& memory, std::string name) {
  auto& given = memory.state<GivenName>();
  const std::lock_guard lock{given.mutex};
  given.text = std::move(name);
}

std::string noun_and_name(const Object& object) {
  auto* given = object.find_state<GivenName>();
  if (!given) return std::string{noun_for(object)};
  const std::lock_guard lock{given->mutex};
  return with_name(noun_for(object), given->text);
}

std::string describe_range(const Memory& memory, const UsableRange& range) {
  const std::string whole = fmt::format("{}{} of {}", PooledBlock::of(memory) ? "pooled " : "", noun_and_name(memory),
                                        counted(memory.size, "byte"));
  const std::string name = range.pooled ? range.pooled->name : "";
  if (is_freed_allocation(range)) return "the freed " + whole;
  if (range.is_freed()) return fmt::format("the freed {} of the {}", with_name("range", name), whole);
  if (range.span.begin == range.span.end)
    return fmt::format("{} of the {}", range.view ? "an empty view" : "no live range", whole);
  return fmt::format("{} {} {} of the {}", range.view ? "a view" : "the live " + with_name("range", name),
                     range.view ? "of" : "at", byte_range(range.span.begin, range.span.end - 1), whole);
}

void add_stacks(report::Finding& finding, const PooledRange& range) {
  const auto add = [&](std::string_view event, report::Stack stack) {
    if (stack.empty()) return;
    finding.stacks.insert(finding.stacks.begin(),
                          {fmt::format("{} {} at", with_name("range", range.name), event), stack});
  };
  add("freed", range.freed_at.value_or(report::Stack{}));
  add("handed out", range.handed_out_at);
}

void explain_range(report::Finding& finding, const Memory& memory, const UsableRange& range) {
  finding.details.push_back(
      fmt::format("That {} is {}.", finding.arg_index ? "argument" : "memory", describe_range(memory, range)));
  if (is_freed_allocation(range)) {
    finding.stacks.push_back({"released at", memory.released_at});
  } else if (range.pooled) {
    add_stacks(finding, *range.pooled);
  }
}

void explain_leaving(report::Finding& finding, const UsableRange& range) {
  if (range.is_freed()) {
    finding.kind = report::Kind::use_after_release;
    finding.hint =
        is_freed_allocation(range)
            ? "free it only after the launches that use it have finished."
            : "the pool had taken this memory back before the launch. Keep its owner until the launch is enqueued.";
  } else if (range.view) {
    finding.hint = "the kernel leaves the view that it was given. Compare its indices with the view's own length.";
  }
}

}  // namespace clsan::shadow
