#pragma once

#include <map>

#include "compiler/spirv/module.h"

namespace clsan::compiler::spirv {

/// Where an instruction came from. If that is a library's header which was inlined, it is where the user called it.
struct Place {
  auto operator<=>(const Place&) const = default;

  std::uint32_t file = 0;  ///< An index into DebugInfo::files.
  std::uint32_t line = 0;  ///< 0 if it is unknown.
  std::uint32_t column = 0;
  bool is_in_library = false;
};

struct DebugInfo {
  std::vector<Place> places{{}};
  std::vector<std::string> files{""};
  std::map<Id, std::string> names;  ///< Of variables and parameters, as the source has them.
};

/// Gives each instruction its place, and removes all debug information and other non-semantic instructions. It reads
/// OpLine, OpenCL.DebugInfo.100 and NonSemantic.Shader.DebugInfo.
DebugInfo take_debug_info(Module& module);

}  // namespace clsan::compiler::spirv
