#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/protocol/facts.h"
#include "report/symbols/stack.h"

/// Comparing a kernel's struct with the host's struct of the same name.
namespace clsan::programs {

struct HostMatch {
  compiler::Layout layout;
  bool has_same_members = false;  ///< By name. Otherwise it may be an unrelated namesake.
  bool has_same_offsets = false;  ///< Of the members that both have.
};

/// The struct most like `device` among those of its name in the code on the stack.
std::optional<HostMatch> host_match(const compiler::Layout& device, report::Stack stack);

/// Whether that code has a struct of any name that is laid out like `device`, and so may be what it really passes.
bool host_has_mirror(const compiler::Layout& device, report::Stack stack);

/// A table of the members and the padding, with the host's beside them if there is one.
std::vector<std::string> layout_table(const compiler::Layout& device, const std::optional<HostMatch>& host);

}  // namespace clsan::programs
