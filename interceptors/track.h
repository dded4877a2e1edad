#pragma once

#include "report/attempt.h"
#include "shadow/objects.h"

/// Starts the record of an object that the driver has just created, from what the driver says of it.
namespace clsan::interceptors {

void adopt(cl_context handle);
void adopt(cl_command_queue handle);
void adopt(cl_sampler handle);
void adopt(cl_program handle);
void adopt(cl_kernel handle);
void adopt(cl_mem handle);
void adopt(cl_event handle);

/// The record of a memory object, to be changed before it is added. Null if its context is unknown.
std::shared_ptr<shadow::Memory> describe(cl_mem handle);

/// Adds the event of a command. Events are many, so beyond the first thousands only a sample gets a stack.
void adopt_event(cl_event handle, std::shared_ptr<shadow::Object> owner, std::uint64_t position,
                 cl_command_type stands_for, std::shared_ptr<shadow::Attachment> order = nullptr);

/// Runs `record`. If that fails, an object of this sort exists that clsan does not know.
template <typename Record>
void record_or_lose_track(shadow::Sort sort, Record record) {
  if (!report::attempt(record)) shadow::lose_track(sort);
}

template <shadow::TrackedHandle Handle>
Handle adopted(Handle handle) {
  if (handle) record_or_lose_track(shadow::Traits<Handle>::kSort, [&] { adopt(handle); });
  return handle;
}

}  // namespace clsan::interceptors
