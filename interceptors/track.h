#pragma once

#include "report/attempt.h"
#include "shadow/objects.h"

/// Starts the record of an object that the driver has just created, from what the driver says of it.
namespace clsan::interceptors {

void track(cl_context handle);
void track(cl_command_queue handle);
void track(cl_sampler handle);
void track(cl_program handle);
void track(cl_kernel handle);
void track(cl_mem handle);
void track(cl_event handle);

/// The record of a memory object, to be changed before it is added. Null if its context is unknown.
std::shared_ptr<shadow::Memory> describe(cl_mem handle);

/// Adds the event of a command. Events are many, so beyond the first thousands only a sample gets a stack.
void track_event(cl_event handle, std::shared_ptr<shadow::Object> owner, std::uint64_t position,
                 cl_command_type stands_for, std::shared_ptr<shadow::Attachment> order = nullptr);

/// Runs `record`. If that fails, an object of this sort exists that clsan does not know.
template <typename Record>
void record_or_lose_track(shadow::ObjectType type, Record record) {
  if (!report::attempt(record)) shadow::visibility().lose_track(type);
}

template <shadow::TrackedHandle Handle>
Handle tracked(Handle handle) {
  if (handle) record_or_lose_track(shadow::HandleTraits<Handle>::kType, [&] { track(handle); });
  return handle;
}

}  // namespace clsan::interceptors
