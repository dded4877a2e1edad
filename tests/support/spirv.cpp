#include "support/spirv.h"

#include <iostream>
#include <sstream>
#include <stdexcept>

#include "support/process.h"

namespace clsan::testing {
namespace {

std::string output_of(std::vector<std::string> arguments, const std::string& input = "") {
  const Outcome outcome = run_process({.arguments = std::move(arguments), .input = input});
  if (outcome.status == 0) return outcome.out;
  // A program under test ends without showing its exception.
  std::cerr << outcome.err;
  throw std::runtime_error(outcome.err);
}

}  // namespace

std::string compile_to_spirv(const std::filesystem::path& source, const std::string& options) {
  const std::string version = CLSAN_TRANSLATOR_VERSION;
  std::vector<std::string> clang{"clang-" + version, "-c", "-target", "spir64", "-emit-llvm", "-w", source, "-o", "-"};
  if (version == "15") clang.insert(clang.end(), {"-Xclang", "-no-opaque-pointers"});
  std::istringstream words(options);
  for (std::string word; words >> word;) clang.push_back(word);
  // For later versions the translator writes incomplete lists of a kernel's variables.
  return output_of(
      {"llvm-spirv-" + version, "--spirv-max-version=1.2", "--spirv-ext=+SPV_INTEL_subgroups", "-", "-o", "-"},
      output_of(clang));
}

std::string compile_to_ir(const std::string& source) {
  return output_of({std::string("clang-") + CLSAN_TRANSLATOR_VERSION, "-S", "-target", "spir64", "-emit-llvm", "-w",
                    "-O0", "-cl-std=CL1.2", "-x", "cl", "-", "-o", "-"},
                   source);
}

std::string assemble_spirv(const std::string& text) {
  return output_of({"spirv-as", "--target-env", "spv1.2", "-", "-o", "-"}, text);
}

std::string spirv_errors(const std::string& module) {
  const Outcome outcome = run_process({.arguments = {"spirv-val", "-"}, .input = module});
  return outcome.status == 0 ? "" : "spirv-val failed: " + outcome.err;
}

}  // namespace clsan::testing
