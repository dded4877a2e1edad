#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clsan::report {

/// Return addresses of a host call. Equal stacks share one record that lives for ever, so a Stack is one pointer,
/// and two Stacks are equal when they name the same site.
class Stack {
 public:
  Stack() = default;
  static Stack capture();

  [[nodiscard]] bool empty() const { return frames_ == nullptr; }
  [[nodiscard]] std::span<const std::uintptr_t> addresses() const;
  auto operator<=>(const Stack&) const = default;

 private:
  const std::vector<std::uintptr_t>* frames_ = nullptr;
};

}  // namespace clsan::report
