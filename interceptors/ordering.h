#pragma once

#include <span>

#include "checks/dependencies/use.h"
#include "shadow/objects.h"

/// Keeps each context's dependencies::HappensBefore. It is followed from the first command on, as a second queue may
/// come at any time.
namespace clsan::interceptors {

void start_ordering(shadow::Context& context);
void start_ordering(shadow::Queue& queue);

inline bool is_followed(const shadow::Context& context) { return context.knows_order.load(std::memory_order_relaxed); }

/// Gives the current call its place in the order. Null if the order is not followed, or can no longer be.
std::shared_ptr<dependencies::Enqueued> place_command(const shadow::Queue& queue, std::span<const cl_event> waits,
                                                      dependencies::Fence fence);

/// Marks the launch that was just placed as one that can stand for its exact repeats.
void allow_repeats(const shadow::Queue& queue, std::shared_ptr<const dependencies::Enqueued> launch);
/// Whether the queue's last command is such a launch with these arguments and sizes, and may still be running.
bool is_repeat(const shadow::Queue& queue, const shadow::Arguments& arguments, const shadow::Geometry& geometry);

/// What the event of a command keeps in shadow::Event::order.
std::shared_ptr<shadow::Attachment> order_for_event(const dependencies::Stamp& stamp);

void user_event_created(shadow::Context& context, shadow::Event& event);
void user_event_set(const shadow::Event& event);

/// The host has learnt, or is about to, that a command has reached this execution status.
void host_sees(const shadow::Context& context, const dependencies::Stamp& command, cl_int state);
void host_sees(const shadow::Event& event, cl_int state);
void host_sees_end_of(const shadow::Queue& queue);

/// The commands that the host knows to be over.
dependencies::VectorClock seen_by_host(const shadow::Context& context);

}  // namespace clsan::interceptors
