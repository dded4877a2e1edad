#include "checks/host_arrays/copies.h"

#include <fmt/format.h>

#include <array>
#include <atomic>

#include "shadow/call.h"
#include "support/text.h"

namespace clsan::host_arrays {
namespace {

/// Every transfer writes one, so there is no lock.
struct Copy {
  std::atomic<std::uintptr_t> begin;
  std::atomic<std::uintptr_t> end;
  std::atomic<const char*> call;
  std::atomic<report::Stack> stack;
  std::atomic<bool> writes;
};

constinit std::array<Copy, 256> latest_copies{};
constinit std::atomic<std::uint64_t> copies_begun{0};
constinit std::atomic<std::uint64_t> copies_ended{0};

}  // namespace

void begin_copy(Extent range, bool writes, report::Stack stack) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  Copy& copy = latest_copies.at(copies_begun.fetch_add(1, kRelaxed) % latest_copies.size());
  copy.call.store(shadow::Call::literal(), kRelaxed);
  copy.stack.store(stack, kRelaxed);
  copy.writes.store(writes, kRelaxed);
  copy.begin.store(range.begin, kRelaxed);
  copy.end.store(range.end, std::memory_order_release);
}

void end_copies() { copies_ended.store(copies_begun.load(std::memory_order_relaxed), std::memory_order_relaxed); }

void report_crashed_copy(std::uintptr_t address) {
  const std::uint64_t begun = copies_begun;
  const std::uint64_t oldest =
      std::max(copies_ended.load(), begun - std::min<std::uint64_t>(begun, latest_copies.size()));
  for (std::uint64_t number = oldest; number < begun; ++number) {
    const Copy& copy = latest_copies.at(number % latest_copies.size());
    const Extent range{copy.begin, copy.end};
    if (!range.holds(address)) continue;
    return report::submit(report::Finding{
        .kind = report::Kind::transfer_bounds,
        .message =
            fmt::format("The program crashed while {} was {} {} of host memory. Byte {} of it cannot be {}.",
                        copy.call.load(), copy.writes ? "writing" : "reading", counted(range.end - range.begin, "byte"),
                        address - range.begin, copy.writes ? "written" : "read"),
        .hint = "check the host array's size. After a call that does not block, it must stay allocated until the "
                "command has finished.",
        .offset = address - range.begin,
        .access_size = range.end - range.begin,
        .stacks = {{"called at", copy.stack}},
        .variant = "crash"});
  }
}

}  // namespace clsan::host_arrays
