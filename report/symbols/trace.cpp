// libunwind has a cache of its own, but it replaces the program's _Unwind functions, keeps a pipe open among the
// program's descriptors, and goes on using what it knows of a library that has been unloaded.

#include "report/symbols/trace.h"

#include <unwind.h>

#include <algorithm>

#include "report/symbols/python.h"

namespace clsan::report {
namespace {

constexpr std::size_t kMaxFrames = 64;
/// A longer step is taken for a switch to another stack, which may be gone by the next time.
constexpr std::uintptr_t kLargestFrame = std::uintptr_t{1} << 20;

[[gnu::no_sanitize("address", "thread")]] std::uintptr_t stack_word(std::uintptr_t place) {
  return *reinterpret_cast<const std::uintptr_t*>(place);
}

}  // namespace

Trace Trace::unwind(std::uintptr_t first, bool ends_at_interpreter) {
  Trace trace;
  // Nothing may throw inside the unwinder.
  trace.addresses_.reserve(kMaxFrames);
  trace.slots_.reserve(kMaxFrames);
  auto add_frame = [&](_Unwind_Context* context) {
    const std::uintptr_t address = _Unwind_GetIP(context);
    if (address == 0) return false;
    if (trace.addresses_.empty() && address != first) return true;
    trace.add_slot({_Unwind_GetCFA(context) - sizeof address, address});
    if (ends_at_interpreter && is_in_interpreter(address)) return false;
    trace.addresses_.push_back(address);
    return trace.addresses_.size() < kMaxFrames;
  };
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* add) {
        return (*static_cast<decltype(add_frame)*>(add))(context) ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &add_frame);
  return trace;
}

void Trace::add_slot(Slot slot) {
  const bool is_on_same_stack = slots_.empty() || slot.place - slots_.back().place <= kLargestFrame;
  can_be_recognised_ = can_be_recognised_ && is_on_same_stack && stack_word(slot.place) == slot.address;
  slots_.push_back(slot);
}

// Each address that matches tells whose frame comes next, and so that the next slot is inside the stack.
bool Trace::is_on_stack() const {
  return std::ranges::all_of(slots_, [](const Slot& slot) { return stack_word(slot.place) == slot.address; });
}

}  // namespace clsan::report
