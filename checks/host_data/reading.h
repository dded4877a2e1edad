#pragma once

#include <optional>

#include "checks/bounds/binding.h"

/// What the source says about how a launch reads a buffer.
namespace clsan::host_data {

/// Whether the kernel computes with the floats or doubles of this parameter, and never takes them for anything else.
bool computes_with_floating(const shadow::Parameter& parameter);

/// Whether the kernel reads single 32-bit integers through this parameter, and nothing else.
bool reads_ints(const shadow::Parameter& parameter);

/// A pool holds several types, and each parameter reads its own part.
bool is_shared_with_another_type(const bounds::Binding& binding);

/// The part that the launch is known to read, or else all. Nothing if the uploaded bytes may not matter.
std::optional<bounds::Bounds> part_read(const bounds::Binding& binding);

/// Whether the launch turns off each known read, as a flag does for an optional input. Any buffer will then do.
bool skips_reads(const bounds::Binding& binding);

/// The reach of a read that certainly happens before any write, and in which neighbouring work-items take neighbouring
/// elements. Such a read treats all elements alike, which one of a record's member does not.
std::optional<bounds::Bounds> dense_read(const bounds::Binding& binding);

/// The end of all that the launch is known to touch.
std::int64_t known_end(const bounds::Binding& binding);

/// Whether a launch that reads ints counts one for every 8 bytes of its buffer, and so stops halfway.
bool counts_longs(const bounds::Binding& binding);

}  // namespace clsan::host_data
