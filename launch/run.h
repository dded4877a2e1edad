#pragma once

#include "launch/queue_tracker.h"
#include "shadow/command.h"
#include "support/function_ref.h"

/// Carries out a launch's plan.
namespace clsan::launch {

/// Enqueues a kernel with the program's sizes and the command's wait list.
using Enqueue = FunctionRef<cl_int(cl_kernel kernel, cl_event* event)>;

/// A launch's number. It is given back if the launch fails, unless another thread has taken the next.
struct Number {
  Number();
  Number(const Number&) = delete;
  ~Number();

  const std::uint64_t value;
  bool is_used = false;
  bool is_captured = false;  ///< The launch's inputs have been copied under it, and may be saved.
};

/// To be called for each new kernel. It does what the kernel's first launch might be too late for.
void prepare_kernel(const shadow::Kernel& kernel) noexcept;

/// Plans the launch, lets the checks see it and enqueues it. If the device does not take a twin, it plans again without
/// that twin. The command's queue must be known.
Launched run(shadow::Command& command, shadow::Kernel& kernel, const shadow::Geometry& geometry, Number& number,
             const Enqueue& enqueue);

/// Whether nothing is on that looks at every launch.
bool has_routine_launches();
/// Whether the launch repeats the kernel's last one, after its warm-up.
bool may_be_routine(const shadow::Kernel& kernel, const shadow::Geometry& geometry);
/// Makes such a launch, which has no events, unless its plan or the driver calls for run() after all. It is *routine*
/// then, and only the tracker and the check of dependencies learn of it.
bool run_routine(shadow::Command& command, shadow::Kernel& kernel, const shadow::Geometry& geometry,
                 const Enqueue& enqueue) noexcept;

/// Counts a launch that the driver accepted, though clsan does not know its queue or its kernel, which may be null.
void report_unseen_launch(const shadow::Kernel* kernel) noexcept;

/// To be called when the program's own kernel is run in a way that a twin cannot be, though the program-scope variables
/// that it uses may be a twin's by now.
void report_if_state_is_split(const shadow::Kernel& kernel);

/// Sets what is called before launches in a kernel's warm-up, for the layer to guard the process then.
void call_before_warm_up_launches(void (*prepare)(const shadow::Queue& queue));

}  // namespace clsan::launch
