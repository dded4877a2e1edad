#pragma once

#include <atomic>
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
  friend class Stateful;

  const void* type_ = nullptr;
  State* next_ = nullptr;
};

/// A record with one slot for each type of State. Finding a slot takes no lock.
///
///   struct Uploads : State { std::atomic<int> count{0}; };
///   ++memory.state<Uploads>().count;
class Stateful {
 public:
  Stateful() = default;
  Stateful(const Stateful&) = delete;
  ~Stateful() {
    for (State* state = first_; state;) delete std::exchange(state, state->next_);
  }

  /// Null until state() has been called.
  template <typename Own>
  [[nodiscard]] Own* find_state() const {
    return find_from<Own>(first_.load(std::memory_order_acquire));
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
  template <typename Own, typename... Arguments>
  [[gnu::noinline]] Own& make_state(Arguments&&... arguments) const {
    auto made = std::make_unique<Own>(std::forward<Arguments>(arguments)...);
    State& node = *made;
    node.type_ = &type_tag<Own>;
    while (!first_.compare_exchange_weak(node.next_, &node, std::memory_order_acq_rel)) {
      if (Own* found = find_from<Own>(node.next_)) return *found;
    }
    return *made.release();
  }

  template <typename Own>
  static Own* find_from(State* state) {
    while (state && state->type_ != &type_tag<Own>) state = state->next_;
    return static_cast<Own*>(state);
  }

  mutable std::atomic<State*> first_{nullptr};
};

}  // namespace clsan::shadow
