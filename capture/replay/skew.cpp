// Each driver has its own sine, and a kernel may magnify the last bit of that without reading any float. To learn how
// far it does, it is built with a macro around each such function:
//
//   #define sin(x) clsan_skew(sin(x))
//
// Whole numbers stay as they are, since a kernel may rely on pow(2, n) for an index.

#include "capture/replay/skew.h"

#include <fmt/format.h>

#include "capture/replay/build.h"

namespace clsan::capture {
namespace {

constexpr auto kInexactWithOneArgument = std::to_array<std::string_view>(
    {"acos",  "acosh",  "acospi", "asin",  "asinh", "asinpi", "atan", "atanh",     "atanpi",
     "cbrt",  "cos",    "cosh",   "cospi", "erf",   "erfc",   "exp",  "exp10",     "exp2",
     "expm1", "length", "lgamma", "log",   "log10", "log1p",  "log2", "normalize", "recip",
     "rsqrt", "sin",    "sinh",   "sinpi", "sqrt",  "tan",    "tanh", "tanpi",     "tgamma"});
constexpr auto kInexactWithTwoArguments = std::to_array<std::string_view>(
    {"atan2", "atan2pi", "distance", "divide", "hypot", "pow", "pown", "powr", "rootn", "sincos"});

std::string macros_around(const Program& program, std::string_view function, std::string_view parameters) {
  std::string macros;
  for (const char* prefix : {"", "native_", "half_", "fast_"}) {
    const std::string name = fmt::format("{}{}", prefix, function);
    // A false hit costs only a macro that is never used.
    if (!mentions(program, name)) continue;
    // PoCL renames the built-in functions by macros of its own.
    macros += fmt::format(
        "#ifdef {0}\n#undef {0}\n#define {0}({1}) clsan_skew(_cl_{0}({1}))\n"
        "#else\n#define {0}({1}) clsan_skew({0}({1}))\n#endif\n",
        name, parameters);
  }
  return macros;
}

std::string skew_for(std::string_view scalar, std::string_view epsilon, std::int64_t ulps) {
  std::string overloads;
  for (const char* lanes : {"", "2", "3", "4", "8", "16"}) {
    overloads += fmt::format(
        "static {0}{1} __attribute__((overloadable, unused)) clsan_skew({0}{1} clsan_x) {{\n"
        "  return clsan_x == trunc(clsan_x) ? clsan_x : clsan_x * (1 + {2} * {3});\n}}\n",
        scalar, lanes, ulps, epsilon);
  }
  return overloads;
}

}  // namespace

std::string skewed_functions(const Program& program, std::int64_t ulps) {
  std::string macros;
  for (const std::string_view function : kInexactWithOneArgument) macros += macros_around(program, function, "x");
  for (const std::string_view function : kInexactWithTwoArguments) macros += macros_around(program, function, "x, y");
  if (macros.empty()) return {};
  return fmt::format("{}#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{}#endif\n{}",
                     skew_for("float", "FLT_EPSILON", ulps), skew_for("double", "DBL_EPSILON", ulps), macros);
}

}  // namespace clsan::capture
