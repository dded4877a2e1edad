#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

/// What --help and the man page both say.
namespace clsan::cli::manual {

struct Entry {
  std::string term;
  std::string text;
};

struct Section {
  std::string_view title;
  std::vector<Entry> entries;
};

/// Each follows the command's name.
inline constexpr auto kUsages = std::to_array<std::string_view>({
    "[options] [--] program [arguments...]",
    "[options] check kernel.cl... [-DNAME[=VALUE]] [-IDIR] [-cl-std=CL2.0]",
    "report [--format=text|sarif|junit] [report options] LOG...",
    "replay [options] [replay options] SUBFOLDER",
    "doctor [program]",
});

inline constexpr std::string_view kPurpose = "Runs an OpenCL program, and its child processes, under the sanitizer.";

inline constexpr std::string_view kSettings =
    "Every option is also a key of CLSAN_OPTIONS, as in redzone=16K:leaks=0. The flag\n"
    "wins. Paths expand %p (process id), %h (host name), %q{VAR} and %%.";

std::vector<Section> sections();

}  // namespace clsan::cli::manual
