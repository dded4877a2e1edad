#include "report/symbols/ownership.h"

#include <algorithm>
#include <initializer_list>

#include "report/symbols/frame.h"
#include "report/symbols/module.h"

namespace clsan::report {
namespace {

bool has_any(std::string_view path, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

/// Code that a compiler made at run time, as for Java, C# or JavaScript, lies in no module.
bool is_runtime(const Module* module) {
  return module == nullptr || starts_with_any(base_name(module->path), {"libjvm.", "libjulia", "libcoreclr.", "libmono",
                                                                        "libruby", "libR.", "libpypy", "libpython"});
}

}  // namespace

bool is_library_source(std::string_view file, std::string_view unit) {
  if (starts_with_any(file, {"/usr/include/", "/usr/local/include/", "/usr/lib"})) return true;
  // Where package managers and projects put other people's code.
  if (has_any(file, {"/_deps/", "/third_party/", "/third-party/", "/.cargo/registry/", "/rustc/"})) return true;
  if (file == unit) return false;
  // A header under PREFIX/include is a library's, unless the file that includes it is under PREFIX too.
  const std::size_t include = file.rfind("/include/");
  if (include != std::string_view::npos && !unit.starts_with(file.substr(0, include + 1))) return true;
  // These two are often copied into a project.
  return std::ranges::any_of(std::initializer_list<std::string_view>{"/boost/", "/CL/"}, [&](std::string_view folder) {
    return has_any(file, {folder}) && !has_any(unit, {folder});
  });
}

bool is_library_function(std::string_view demangled) {
  std::string name = without_arguments(demangled);
  name.resize(std::min(name.find('('), name.size()));
  // A template's name follows its return type.
  return starts_with_any(std::string_view{name}.substr(name.rfind(' ') + 1), {"std::", "boost::", "cl::", "testing::"});
}

bool is_library_script(std::string_view file) {
  return has_any(file, {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3"});
}

std::string without_arguments(std::string_view demangled) {
  std::string name;
  int depth = 0;
  for (const char byte : demangled) {
    if (byte == '>' || byte == ')') --depth;
    if (depth == 0) {
      name += byte;
    } else if (name.ends_with('<') || name.ends_with('(')) {
      name += "...";
    }
    if (byte == '<' || byte == '(') ++depth;
  }
  // An operator's name has left a bracket open.
  return depth == 0 ? name : std::string{demangled};
}

bool is_for_runtime(Stack stack) {
  const auto modules = stack.modules();
  if (stack.script().empty()) {
    return std::ranges::any_of(modules,
                               [](const Module* each) { return is_runtime(each) || is_python_binding(*each); });
  }
  return std::ranges::all_of(modules, [](const Module* each) {
    return each == nullptr || is_clsan_or_loader(*each) || is_python_binding(*each) || is_installed(*each);
  });
}

}  // namespace clsan::report
