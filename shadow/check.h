#pragma once

#include <span>
#include <vector>

#include "shadow/command.h"

namespace clsan::shadow {

/// The host has learnt, or is about to, how far the device has got: by a wait, a poll or a callback. Setting a user
/// event counts too, as it lets the device go on. A blocking command is not announced here, since after() sees it.
struct Completion {
  const Context& context;
  const Queue* queue = nullptr;  ///< Everything in it so far is over.
  const Event* event = nullptr;  ///< Otherwise this has reached `state`.
  cl_int state = CL_COMPLETE;
};

/// A detector that listens to what the program does. interceptors/checks.cpp lists them. Any thread may call any
/// function at any time, so a check keeps its data in the states of records.
class Check {
 public:
  virtual ~Check() = default;

  /// If no check does, none hears of them. Most commands of a program that is bound by its launches are of that kind;
  /// see launch/run.h.
  [[nodiscard]] virtual bool needs_routine_launches() const { return true; }

  /// May report, and may refuse the command by returning the error for the program. A launch whose twin is then
  /// refused comes here again, with its next plan.
  virtual cl_int before(Command& /*command*/) { return CL_SUCCESS; }
  /// The driver has returned, or a check has refused.
  virtual void after(const Command& /*command*/, cl_int /*status*/) {}

  /// No other thread has the record yet. A command's event comes with after() instead.
  virtual void created(const Object& /*object*/) {}
  /// A new buffer begins with these bytes of the host's.
  virtual void filled(const Memory& /*memory*/, std::span<const std::byte> /*bytes*/) {}
  /// The program has said that these bytes of a whole are as good as unwritten.
  virtual void discarded(Memory& /*whole*/, Span /*span*/) {}
  /// The program is giving up its last reference. The handle is still valid.
  virtual void released(Object& /*object*/) {}

  virtual void host_saw(const Completion& /*completion*/) {}
};

/// Passes each call on to the checks that are on, in order. One that throws costs a note and does not stop the others.
class Checks {
 public:
  /// To be called before any hook runs.
  void add(std::unique_ptr<Check> check);
  [[nodiscard]] bool empty() const { return all_.empty(); }
  [[nodiscard]] bool need_routine_launches() const { return need_routine_launches_; }

  /// Stops at the first refusal.
  cl_int before(Command& command) const noexcept;
  void after(const Command& command, cl_int status) const noexcept;
  /// Lets an exception through, so that the object counts as unknown.
  void created(const Object& object) const;
  void filled(const Memory& memory, std::span<const std::byte> bytes) const noexcept;
  void discarded(Memory& whole, Span span) const noexcept;
  void released(Object& object) const noexcept;
  void host_saw(const Completion& completion) const noexcept;

 private:
  std::vector<std::unique_ptr<Check>> all_;
  bool need_routine_launches_ = false;
};

Checks& checks();

/// Submits a finding about the launch that this thread is enqueuing, and tells whether there was one.
bool report_at_launch(std::optional<report::Finding> finding);

}  // namespace clsan::shadow
