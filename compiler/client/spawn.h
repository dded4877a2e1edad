#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "support/file.h"

namespace clsan::compiler {

/// A program in the folder of clsan-compiler.
struct Tool {
  [[nodiscard]] std::string path() const;

  std::string name;
  std::vector<std::string> arguments;
  bool loads_drivers = false;  ///< Then it keeps the program's LD_LIBRARY_PATH, and may use every core.
};

/// The standard streams, and one more file. A tool inherits no others.
using Streams = std::array<const File*, File::kLowest>;

/// Starts the tool in a process group of its own. Throws std::system_error.
pid_t spawn(const Tool& tool, const Streams& streams);

}  // namespace clsan::compiler
