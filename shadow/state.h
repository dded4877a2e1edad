#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace clsan::shadow {

/// Its address stands for the type.
template <typename Type>
inline char type_tag = 0;

/// What a detector keeps with a record. It lives as long as the record, so a thread that has the record can use it even
/// if another thread releases the object meanwhile. It does its own locking.
class State {
 public:
  virtual ~State() = default;

  /// The object has died, or the program has been built again. Lets go of all that is large or belongs to the driver.
  virtual void retire() {}

 private:
  template <std::size_t>
  friend class Stateful;

  const void* type_ = nullptr;
  std::atomic<State*> next_{nullptr};
};

/// A record with one slot for each type of State. Finding a slot takes no lock, and is quickest for the `Hints` or so
/// types that were last used.
///
///   struct Uploads : State { std::atomic<int> count{0}; };
///   ++memory.state<Uploads>().count;
template <std::size_t Hints>
class Stateful {
 public:
  Stateful() = default;
  Stateful(const Stateful&) = delete;
  ~Stateful() {
    for (State* state = first_; state;) delete std::exchange(state, state->next_.load());
  }

  /// Null until state() has been called.
  template <typename Own>
  [[nodiscard]] Own* find_state() const {
    State* state = hint_for(&type_tag<Own>).load(std::memory_order_acquire);
    return static_cast<Own*>(state && state->type_ == &type_tag<Own> ? state : search(&type_tag<Own>));
  }

  /// The first call makes it from the arguments.
  template <typename Own, typename... Arguments>
  Own& state(Arguments&&... arguments) const {
    Own* found = find_state<Own>();
    return found ? *found : make_state<Own>(std::forward<Arguments>(arguments)...);
  }

  void retire_states() const {
    for (State* state = first_.load(std::memory_order_acquire); state; state = state->next_) state->retire();
  }

 private:
  [[nodiscard]] std::atomic<State*>& hint_for(const void* type) const {
    return hints_[std::bit_cast<std::uintptr_t>(type) % Hints];
  }

  [[gnu::noinline]] State* search(const void* type) const {
    State* state = first_;
    while (state && state->type_ != type) state = state->next_;
    if (state) hint_for(type).store(state, std::memory_order_release);
    return state;
  }

  /// It goes to the end of the list, since the states that every command needs are among the first to be made.
  template <typename Own, typename... Arguments>
  [[gnu::noinline]] Own& make_state(Arguments&&... arguments) const {
    auto made = std::make_unique<Own>(std::forward<Arguments>(arguments)...);
    static_cast<State&>(*made).type_ = &type_tag<Own>;
    for (std::atomic<State*>* link = &first_;;) {
      State* next = link->load();
      if (!next && link->compare_exchange_strong(next, made.get())) return *made.release();
      if (next->type_ == &type_tag<Own>) return static_cast<Own&>(*next);
      link = &next->next_;
    }
  }

  mutable std::atomic<State*> first_{nullptr};
  /// The states that were last found. The driver's work empties the cache, so each step along the list is a miss.
  mutable std::array<std::atomic<State*>, Hints> hints_{};
};

}  // namespace clsan::shadow
