#pragma once

#include "shadow/memory.h"

/// Keeping each buffer's sample in step with the commands that write to it. Memory that clsan does not know is null.
namespace clsan::interceptors {

/// The host's bytes, which are final and readable now, go to `offset`.
void uploaded(shadow::Memory* memory, size_t offset, const void* bytes, size_t size);

/// Something that clsan cannot read goes to the range.
void overwritten(shadow::Memory* memory, size_t offset, size_t size);
void overwritten_anywhere(cl_mem buffer);

/// A command will write to host memory at a time of its own.
void download_begun();

/// Whether the source of a write that was just enqueued holds what the device will get.
bool is_source_final(bool blocking, cl_uint wait_count);

}  // namespace clsan::interceptors
