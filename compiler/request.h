#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clsan::compiler {

/// How one driver's compiler reads source, for one -cl-std option.
struct Dialect {
  enum class Target : std::uint8_t { spir, host_cpu, nvptx };

  Target target = Target::spir;
  std::uint32_t address_bits = 64;
  std::uint32_t version = 120;  ///< Of OpenCL C, as in __OPENCL_C_VERSION__.
  /// The driver's predefined macros, with its extensions and features. Of the names in `absent` it defines none.
  std::map<std::string, std::string> macros;
  std::vector<std::string> absent;

  bool operator==(const Dialect&) const = default;
};

/// One clBuildProgram or clCompileProgram.
struct Unit {
  std::string source;  ///< The program's strings, joined.
  std::string name = "<source>";
  std::string options;                         ///< As the program gave them.
  std::map<std::string, std::string> headers;  ///< Of clCompileProgram, by include name.
  std::string directory;                       ///< What relative include paths start from.
  /// Files that an earlier reading found, by absolute path. They are used in place of the disk, where they may be gone.
  std::map<std::string, std::string> files;
  Dialect dialect;

  bool operator==(const Unit&) const = default;
};

/// A program: one unit, or those that were linked.
struct Request {
  std::vector<Unit> units;

  bool operator==(const Request&) const = default;
};

}  // namespace clsan::compiler
