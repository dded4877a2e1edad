#pragma once

#include <CL/cl.h>

#include <optional>

namespace clsan {

/// What depends on the version of cl_khr_command_buffer, which is provisional and has changed its functions.
struct CommandBufferVersion {
  bool operator==(const CommandBufferVersion&) const = default;

  bool commands_take_properties = false;  ///< All of them, and not only launches.
  bool queues_may_differ = false;         ///< A replay's queue may have other properties than the recording's.
  bool has_pending_state = false;         ///< And so refuses a replay while the last one runs, unless told otherwise.
  bool updates_take_arrays = false;       ///< clUpdateMutableCommandsKHR does, and not a linked list.
};

/// Nothing if a device of the platform has a version that clsan does not know, or if they disagree.
std::optional<CommandBufferVersion> command_buffer_version(cl_platform_id platform);

}  // namespace clsan
