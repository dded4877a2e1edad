#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clsan::report {

/// One call on the host. What is unknown is empty or zero.
struct Frame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module;
  std::uintptr_t address = 0;  ///< Inside the call instruction, as addr2line takes it for `module`. 0 in a script.
  bool is_library = false;     ///< It is not the user's own code.
};

/// One call in a Python script.
struct ScriptFrame {
  std::uint32_t line = 0;
  std::string function;
  std::string file;

  auto operator<=>(const ScriptFrame&) const = default;
};

/// A stack as it is shown, innermost frame first.
struct Backtrace {
  std::string label;
  std::vector<Frame> frames;
  bool is_of_program = false;  ///< It tells only where the kernel's source came from, and has no part in the fault.
};

}  // namespace clsan::report
