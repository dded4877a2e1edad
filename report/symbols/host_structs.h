#pragma once

#include "report/symbols/host_struct.h"
#include "report/symbols/stack.h"

namespace clsan::report {

/// The program's structs with one of these names: those in the compilation units on the stack or, if they have none,
/// in the rest of their modules. The search has a time limit, and its answer is remembered.
std::vector<HostStruct> host_structs(const std::vector<std::string>& names, Stack stack);

/// Likewise those of any name that have this size and these members.
std::vector<HostStruct> host_structs_with(const std::vector<std::string>& members, std::uint64_t size, Stack stack);

}  // namespace clsan::report
