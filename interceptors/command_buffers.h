#pragma once

#include <string_view>

/// cl_khr_command_buffer. Its launches are not checked, but they are counted, so that the summary and strict know.
namespace clsan::interceptors {

/// What to hand out for the driver's extension function: a wrapper if clsan follows it, and else the same address.
void* follow_command_buffers(std::string_view function, void* address);

}  // namespace clsan::interceptors
