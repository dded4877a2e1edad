#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clsan::compiler {

/// Those options of clBuildProgram that change how source is read.
struct BuildOptions {
  struct Macro {
    std::string name;                  ///< With its parameter list, if it has one.
    std::optional<std::string> value;  ///< Absent for -U.
  };

  std::vector<Macro> macros;
  std::vector<std::string> include_folders;
  std::vector<std::string> forced_includes;  ///< Of -include, which some drivers pass on to their Clang.
  std::optional<std::uint32_t> version;      ///< Of OpenCL C; for C++, the one that it extends.
  bool is_cxx = false;
  std::vector<std::string> language_flags;  ///< From a fixed list, so they are safe to hand to Clang.
};

std::vector<std::string> split_build_options(std::string_view text);
BuildOptions parse_build_options(std::string_view text);

}  // namespace clsan::compiler
