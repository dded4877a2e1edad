#include "compiler/client/location.h"

#include <cstdint>

#include "report/attempt.h"
#include "report/symbols/module.h"

namespace clsan::compiler {
namespace {

namespace fs = std::filesystem;

fs::path find_tool() {
  const auto module = report::module_holding(reinterpret_cast<std::uintptr_t>(&find_tool));
  if (!module) return {};
  std::error_code unreachable;
  const fs::path real = fs::canonical(module->path, unreachable);
  return (unreachable ? fs::path(module->path) : real).parent_path().parent_path() / "libexec/clsan/clsan-compiler";
}

[[gnu::constructor]] void fix_paths() {
  report::attempt([] {
    tool_path();
    first_directory();
  });
}

}  // namespace

const fs::path& tool_path() {
  static const auto* const path = new fs::path(find_tool());
  return *path;
}

const fs::path& first_directory() {
  std::error_code removed;
  static const auto* const path = new fs::path(fs::current_path(removed));
  return *path;
}

}  // namespace clsan::compiler
