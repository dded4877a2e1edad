#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clsan::report {

struct Module;
struct ScriptFrame;
struct StackRecord;

/// Return addresses of a host call. Equal stacks share one record that lives for ever, so a Stack is one pointer,
/// and two Stacks are equal when they name the same site.
class Stack {
 public:
  Stack() = default;
  /// The caller's stack, innermost first. It is empty when there is no room to record it.
  static Stack capture();

  [[nodiscard]] bool empty() const { return record_ == nullptr; }
  [[nodiscard]] std::span<const std::uintptr_t> addresses() const;
  /// For each address, the module that held it at the time of capture, or null.
  [[nodiscard]] std::span<const Module* const> modules() const;
  /// The Python calls that led to the addresses, innermost first.
  [[nodiscard]] std::span<const ScriptFrame> script() const;
  /// Where the command was recorded, if this was captured while it was being replayed.
  [[nodiscard]] Stack recording() const;
  /// Equal for equal stacks, within this process.
  [[nodiscard]] std::uintptr_t id() const { return reinterpret_cast<std::uintptr_t>(record_); }
  auto operator<=>(const Stack&) const = default;

 private:
  const StackRecord* record_ = nullptr;
};

/// While it lasts, this thread replays a command that was recorded at `recorded_at`, and the stacks that it captures
/// say so.
class ReplayScope {
 public:
  explicit ReplayScope(Stack recorded_at);
  ReplayScope(const ReplayScope&) = delete;
  ~ReplayScope();

 private:
  Stack outer_;
};

/// Whether this thread is in a ReplayScope.
bool is_replaying();

}  // namespace clsan::report
