// Launching kernels.

#include "interceptors/launches.h"

#include "checks/api/arguments.h"
#include "checks/api/launch_config.h"
#include "checks/api/use_after_release.h"
#include "driver/status.h"
#include "launch/monitor.h"
#include "interceptors/extensions.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "interceptors/proofs.h"
#include "interceptors/source_checks.h"
#include "checks/twins/shadow_memory/init_bits.h"
#include "checks/twins/program_twins.h"
#include "checks/redzones/stand_ins.h"
#include "launch/trackers.h"
#include "report/filter.h"

namespace clsan::interceptors {
namespace {

using shadow::Argument;
using shadow::Kernel;

void (*before_early_launch)(const shadow::Queue&) = nullptr;

shadow::Geometry geometry_of(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local) {
  shadow::Geometry geometry{.dimensions = dimensions, .has_global = global != nullptr, .has_local = local != nullptr};
  if (dimensions > geometry.global.size()) return geometry;
  if (offset) std::copy_n(offset, dimensions, geometry.offset.begin());
  if (global) std::copy_n(global, dimensions, geometry.global.begin());
  if (local) std::copy_n(local, dimensions, geometry.local.begin());
  return geometry;
}

cl_int check(const Kernel& kernel, const shadow::Queue& queue, bool excluded) {
  if (const cl_int status = refuse_released_arguments(kernel)) return status;
  if (kernel.signature->launches < launch::kWarmUpLaunches && before_early_launch) before_early_launch(queue);
  return kernel.checked || excluded ? CL_SUCCESS : check_new_arguments(kernel, queue);
}

void check_sizes(Kernel& kernel, const shadow::Geometry& geometry, bool has_twin) {
  const size_t shape = geometry.fingerprint();
  if (kernel.checked_shape.exchange(shape, std::memory_order_relaxed) != shape || !kernel.checked ||
      kernel.signature->launches < launch::kWarmUpLaunches) {
    report::attempt([&] { check_against_source(kernel, geometry, launch::counters().launches + 1, has_twin); });
  }
  kernel.checked = true;
}

void explain(const Kernel& kernel, const shadow::Geometry& geometry, const Device& device, cl_int status) {
  if (status != CL_INVALID_KERNEL_ARGS) {
    shadow::report_here(api::launch_refused(kernel, geometry, device, limits_of(kernel, device), status));
    return;
  }
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    if (kernel.arguments->list[index].kind == Argument::Kind::unset)
      shadow::report_here(api::argument_unset(kernel, index));
  }
}

/// The program's event is that of the last copy back, and is timed by the launch.
cl_int launch_with_stand_ins(Command& command, const Kernel& kernel, const launch::StandIns& stand_ins,
                             const shadow::Geometry& geometry, cl_event* event,
                             const std::function<cl_int(cl_event*)>& enqueue) {
  cl_event launch_event = nullptr;
  const auto launched =
      launch::tracker_of(*command.queue())
          .launch({kernel.signature, stand_ins.arguments(), geometry}, event ? &launch_event : nullptr, enqueue);
  if (launched.status != CL_SUCCESS) return command.end_at(0, launched.status);
  Owned<cl_event> timed_by{launch_event};
  if (event) {
    command.stand_for(query<cl_command_type>(driver().clGetEventInfo, launch_event, CL_EVENT_COMMAND_TYPE));
  }
  command.begin(false);
  const cl_int status = command.end(stand_ins.copy_back(event));
  if (const auto record = event && status == CL_SUCCESS ? shadow::find(*event) : nullptr) {
    record->timed_by = std::move(timed_by);
  }
  return status;
}

cl_int launch_as_it_is(Command& command, const Kernel& kernel, const launch::QueueTracker::Order& order,
                       cl_event* event, const Enqueue& enqueue) {
  const auto launched = launch::tracker_of(*command.queue()).launch(order, event, [&](cl_event* out) {
    return enqueue(static_cast<cl_kernel>(kernel.handle), out);
  });
  return command.end_at(launched.position, launched.status);
}

cl_int launch_original(Command& command, Kernel& kernel, const shadow::Geometry& geometry, cl_event* event,
                       const Enqueue& enqueue_kernel) {
  check_sizes(kernel, geometry, false);
  launch::assume_written(kernel);
  const auto enqueue = [&](cl_event* out) { return enqueue_kernel(static_cast<cl_kernel>(kernel.handle), out); };
  launch::StandIns stand_ins{kernel, *command.queue()};
  if (!stand_ins.empty()) stand_ins.put_in(command.wait_count(), command.wait_list());
  if (!stand_ins.empty()) return launch_with_stand_ins(command, kernel, stand_ins, geometry, event, enqueue);
  return launch_as_it_is(command, kernel, {kernel.signature, kernel.arguments, geometry}, event, enqueue_kernel);
}

cl_int launch_proven(Command& command, Kernel& kernel, const shadow::Geometry& geometry, cl_event* event,
                     const Enqueue& enqueue) {
  check_sizes(kernel, geometry, true);
  const launch::QueueTracker::Order order{
      .signature = kernel.signature, .arguments = kernel.arguments, .geometry = geometry, .is_proven = true};
  return launch_as_it_is(command, kernel, order, event, enqueue);
}

cl_int launch_excluded(Command& command, const Kernel& kernel, const shadow::Geometry& geometry, cl_event* event,
                       const Enqueue& enqueue) {
  close_written_samples(kernel);
  launch::assume_written(kernel);
  return launch_as_it_is(
      command, kernel,
      {.signature = kernel.signature, .arguments = kernel.arguments, .geometry = geometry, .excluded = true}, event,
      enqueue);
}

/// Throws twins::NoTwin if it does not get as far as the driver.
launch::QueueTracker::Launched launch_twin(const shadow::Queue& queue, Kernel& kernel, const shadow::Geometry& geometry,
                                           cl_event* event, const Enqueue& enqueue, bool is_deep,
                                           bool excluded = false) {
  const std::lock_guard lock{kernel.launching};
  launch::TwinKernel& twin = launch::TwinKernel::of(kernel, queue.device, geometry, is_deep);
  check_sizes(kernel, geometry, true);
  if (!is_deep || !twin.facts().knows_all_origins) launch::assume_written(kernel);
  const auto lease =
      is_deep ? launch::tracker_of(queue).arena().prepare(twin, kernel, geometry) : launch::ShadowPool::Lease{};
  const launch::QueueTracker::Order order{.signature = kernel.signature,
                                          .arguments = kernel.arguments,
                                          .geometry = geometry,
                                          .twin = &twin,
                                          .excluded = excluded};
  return launch::tracker_of(queue).launch(order, event, [&](cl_event* out) { return enqueue(twin.handle(), out); });
}

std::string without_twin(bool is_deep, const std::string& reason) {
  return (is_deep ? "It has no deep twin and is checked as in precise mode: "
                  : "It has no twin and is checked as in fast mode: ") +
         reason + ".";
}

/// For a kernel whose program-scope variables are a twin's. No proof, exclusion or fall-back may take it elsewhere.
cl_int launch_with_state(Command& command, Kernel& kernel, const launch::StateHolder& holder,
                         const shadow::Geometry& geometry, cl_event* event, const Enqueue& enqueue, bool excluded) {
  const std::string& name = kernel.signature->name;
  if (launch::is_for_the_driver_to_refuse(kernel, geometry) || shadow::visibility().unseen_arguments) {
    const cl_int status = launch_original(command, kernel, geometry, event, enqueue);
    if (status == CL_SUCCESS) report::attempt([&] { note_if_state_is_split(kernel); });
    return status;
  }
  launch::QueueTracker::Launched launched{CL_OUT_OF_RESOURCES, 0};
  std::string refusal;
  try {
    launched = launch_twin(*command.queue(), kernel, geometry, event, enqueue, holder.twin->is_deep, excluded);
    if (launched.status != CL_SUCCESS) refusal = "the driver gave " + status_name(launched.status);
  } catch (const std::exception& failure) {
    refusal = failure.what();
  }
  report::attempt([&] {
    if (!refusal.empty()) {
      report::note({"A launch of " + name + " failed in the twin that holds its program-scope variables: " + refusal +
                    ". If it succeeds without clsan, use --mode=fast."});
    } else if (excluded) {
      report::note({"The excluded kernel " + name +
                    " runs its twin, unreported, as it shares program-scope variables with one that is checked."});
    } else if (!holder.shortfall.empty()) {
      report::fall_back({without_twin(true, holder.shortfall), name});
    }
  });
  return command.end_at(launched.position, launched.status);
}

cl_int launch_checked(Command& command, Kernel& kernel, const shadow::Geometry& geometry, cl_event* event,
                      const Enqueue& enqueue) {
  if (!shadow::visibility().unseen_arguments && needs_no_watching(kernel, geometry))
    return launch_proven(command, kernel, geometry, event, enqueue);
  if (config::current().mode == config::Mode::fast) return launch_original(command, kernel, geometry, event, enqueue);
  std::string shortfall;
  const auto explained = [&](cl_int status) {
    // If the driver refuses the original too, the launch is at fault and not the twin.
    if (status == CL_SUCCESS && !shortfall.empty())
      report::attempt([&] { report::fall_back({shortfall, kernel.signature->name}); });
    return status;
  };
  for (const bool is_deep : {true, false}) {
    if (is_deep && !launch::wants_deep_twins()) continue;
    try {
      if (shadow::visibility().unseen_arguments) throw twins::NoTwin{"the program can set arguments through an extension"};
      const auto [status, position] = launch_twin(*command.queue(), kernel, geometry, event, enqueue, is_deep);
      if (status == CL_SUCCESS) return explained(command.end_at(position, status));
      shortfall = without_twin(is_deep, "it does not fit the device, which gave " + status_name(status));
    } catch (const std::exception& failure) {
      shortfall = without_twin(is_deep, failure.what());
    }
  }
  return explained(launch_original(command, kernel, geometry, event, enqueue));
}

cl_int launch_known(Command& command, Kernel& kernel, const shadow::Geometry& geometry, cl_event* event,
                    const Enqueue& enqueue, bool excluded) {
  if (kernel.signature->has_state && config::current().mode != config::Mode::fast) {
    const auto twins = launch::ProgramTwins::of(*kernel.program);
    const launch::StateHolder& holder = twins->state_holder(command.queue()->device);
    if (holder.twin) return launch_with_state(command, kernel, holder, geometry, event, enqueue, excluded);
  }
  return excluded ? launch_excluded(command, kernel, geometry, event, enqueue)
                  : launch_checked(command, kernel, geometry, event, enqueue);
}

/// `enqueue` reads the wait list, which the command may have lengthened.
cl_int launch_kernel(Command& command, cl_kernel handle, const shadow::Geometry& geometry, cl_event* event,
                     const Enqueue& enqueue) {
  if (command.refusal() != CL_SUCCESS) return command.refusal();
  const auto kernel = shadow::find(handle);
  const shadow::Queue* queue = command.queue();
  if (!kernel || !queue) {
    launch::assume_all_written();
    command.begin(false);
    const cl_int status = command.end(enqueue(handle, event));
    if (status != CL_SUCCESS) return status;
    ++launch::counters().launches;
    report::attempt([&] {
      report::fall_back({"Some launches were not checked: their kernel or queue was created unseen."});
      if (kernel) note_if_state_is_split(*kernel);
    });
    return status;
  }

  const bool excluded = report::is_excluded(kernel->signature->name);
  cl_int refusal = CL_SUCCESS;
  report::attempt([&] { refusal = check(*kernel, *queue, excluded); });
  if (refusal != CL_SUCCESS) return refusal;
  excluded ? uses_unjudged(*kernel) : uses_arguments(*kernel, geometry);
  LaunchMonitor monitor{command, enqueue};
  const cl_int status = launch_known(command, *kernel, geometry, event, monitor.enqueue(), excluded);
  if (status == CL_SUCCESS) monitor.follow(*kernel, geometry);
  if (status != CL_SUCCESS) report::attempt([&] { explain(*kernel, geometry, queue->device, status); });
  return status;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  Command command{queue, count, list, event};
  const auto enqueue = [&](cl_kernel used, cl_event* out) {
    return driver().clEnqueueNDRangeKernel(queue, used, dimensions, offset, global, local, count, list, out);
  };
  return launch_kernel(command, kernel, geometry_of(dimensions, offset, global, local), event, std::cref(enqueue));
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list, cl_event* event) {
  Command command{queue, count, list, event};
  const auto enqueue = [&](cl_kernel used, cl_event* out) {
    return driver().clEnqueueTask(queue, used, count, list, out);
  };
  return launch_kernel(command, kernel, {.has_local = true}, event, std::cref(enqueue));
}

}  // namespace

void call_before_early_launches(void (*prepare)(const shadow::Queue& queue)) { before_early_launch = prepare; }

void note_if_state_is_split(const Kernel& kernel) {
  if (!kernel.signature->has_state || !launch::ProgramTwins::of(*kernel.program)->has_state_in_twin()) return;
  report::fall_back({"Kernel " + kernel.signature->name +
                     " is used through an extension, where it has another copy of the program-scope variables than "
                     "the twins that ran before. Its results may be wrong; use --mode=fast."},
                    0);
}

void install_launches(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clEnqueueNDRangeKernel), enqueue_range>(table);
  hook<CLSAN_ENTRY(clEnqueueTask), enqueue_task>(table);
}

}  // namespace clsan::interceptors
