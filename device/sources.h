#pragma once

#include <string>
#include <string_view>

/// The text of the OpenCL C that clsan ships. Each view lasts for the whole process, and is followed by a null byte.
namespace clsan::device {

/// The whole program with the kernel clsan_scan.
const char* scan_source();
/// The whole program with the kernel clsan_mark.
const char* mark_source();

/// What every twin begins with: the ABI, the context and the log. The code of its passes follows.
std::string twin_runtime(bool has_64_bit_atomics);

/// One file by its path in device/, such as "races.cl" or "abi/shadow.h". Throws std::out_of_range if there is none.
std::string_view source_of(std::string_view file);

}  // namespace clsan::device
