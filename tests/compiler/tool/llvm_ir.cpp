#include "llvm_ir.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "support/process.h"

namespace clsan::testing {
namespace {

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// The values and blocks that the text names, in order.
std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  for (size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    names.push_back(text.substr(at + 1, text.find_first_of(" ,)]", at) - at - 1));
  }
  return names;
}

bool is_access(const std::string& line) {
  if (has(line, " = load ") || line.starts_with("  store ")) {
    return has(line, " volatile ") || line.substr(line.rfind(", ptr ")).starts_with(", ptr addrspace(");
  }
  const bool calls_built_in = has(line, " @_Z") || has(line, " @llvm.mem");
  return calls_built_in && !has(line, "wait_group_events") && (has(line, "ptr addrspace(") || has(line, "spirv.Image"));
}

/// Reads one function from top to bottom. Clang puts each value before its uses.
class FunctionReader {
 public:
  void read(const std::string& line) {
    if (!line.starts_with(' ')) return enter_block(line);
    const std::vector<std::string> names = names_in(line);
    const bool uses_verdict = std::ranges::any_of(names, [&](const auto& name) { return verdicts_.contains(name); });
    if (is_access(line)) {
      ++accesses.all;
      if (!is_guarded_ && !(uses_verdict && has(line, "async_work_group"))) ++accesses.unguarded;
    } else if (line.starts_with("  br i1 %")) {
      if (verdicts_.contains(names.at(0))) verdicts_.insert(names.at(1));
    } else if (line.starts_with("  store ")) {
      if (uses_verdict) verdicts_.insert(names.back());
    } else if (has(line, " @clsan_check") || (uses_verdict && line.starts_with("  %"))) {
      verdicts_.insert(names.at(0));
    }
  }

  Accesses accesses;

 private:
  /// As in "if.then:  ; preds = %entry".
  void enter_block(const std::string& line) {
    is_guarded_ = verdicts_.contains(line.substr(0, line.find(':'))) && names_in(line).size() == 1;
  }

  /// Results of checks, what is computed from or holds one, and blocks that are entered when one is true.
  std::set<std::string> verdicts_;
  bool is_guarded_ = false;
};

}  // namespace

std::string to_llvm_ir(const std::string& source) {
  const Outcome outcome =
      run_process({.arguments = {"clang-19", "-x", "cl", "-cl-std=CL1.2", "--target=spir64", "-O0", "-w", "-Xclang",
                                 "-disable-llvm-passes", "-fno-discard-value-names", "-emit-llvm", "-S", "-o-", "-"},
                   .input = source});
  if (outcome.status != 0) throw std::runtime_error("clang-19 failed: " + outcome.err);
  return outcome.out;
}

std::map<std::string, Accesses> accesses_in(const std::string& llvm_ir) {
  std::map<std::string, Accesses> functions;
  std::istringstream lines(llvm_ir);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("define ")) continue;
    const size_t start = line.find('@') + 1;
    const std::string name = line.substr(start, line.find('(', start) - start);
    FunctionReader reader;
    while (std::getline(lines, line) && line != "}") reader.read(line);
    if (!name.starts_with("clsan_")) functions[name] = reader.accesses;
  }
  return functions;
}

}  // namespace clsan::testing
