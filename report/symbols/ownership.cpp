#include "report/symbols/ownership.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>

#include "report/symbols/module.h"

namespace clsan::report {
namespace {

bool has_any(std::string_view path, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_in_conda_environment(const std::filesystem::path& file) {
  std::error_code unreadable;
  for (auto folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / "conda-meta", unreadable)) return true;
  }
  return false;
}

/// Whether it is a library that a package manager has put in place.
bool is_installed(const Module& module) {
  return !module.is_program &&
         (starts_with_any(module.path, {"/lib", "/usr/lib", "/usr/local/lib"}) ||
          has_any(module.path, {"/site-packages/", "/dist-packages/"}) || is_in_conda_environment(module.path));
}

/// Code that a compiler made at run time, as for Java, C# or JavaScript, lies in no module.
bool is_managed_runtime(const Module* module) {
  return module == nullptr || is_python_binding(*module) ||
         starts_with_any(base_name(module->path),
                         {"libjvm.", "libjulia", "libcoreclr.", "libmono", "libruby", "libR.", "libpypy", "libpython"});
}

/// DPC++ reaches OpenCL through an adapter and a loader of its own.
bool is_sycl_runtime(std::string_view path) {
  return starts_with_any(base_name(path),
                         {"libsycl.", "libsycl-", "libur_", "libpi_opencl.", "libacpp-rt.", "librt-backend-ocl."});
}

bool is_managed(Stack stack) {
  if (stack.script().empty()) return std::ranges::any_of(stack.modules(), is_managed_runtime);
  return std::ranges::all_of(stack.modules(), [](const Module* each) {
    return is_managed_runtime(each) || is_clsan_or_loader(*each) || is_library_module(*each);
  });
}

}  // namespace

bool is_library_source(std::string_view file, std::string_view unit) {
  if (starts_with_any(file, {"/usr/include/", "/usr/local/include/", "/usr/lib"})) return true;
  if (has_any(file, {"/include/c++/", "/include/sycl/"})) return true;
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
  return starts_with_any(std::string_view{name}.substr(name.rfind(' ') + 1),
                         {"std::", "boost::", "cl::", "sycl::", "testing::"});
}

bool is_library_module(const Module& module) { return is_sycl_runtime(module.path) || is_installed(module); }

// Most people run tinygrad from a checkout.
bool is_library_script(std::string_view file) {
  return has_any(file, {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3"}) ||
         is_in_package(file, "tinygrad");
}

// A checkout has the package's name too, and holds scripts that only use the package.
bool is_in_package(std::string_view file, std::string_view package) {
  const std::string folder = fmt::format("/{}/", package);
  const std::size_t start = file.rfind(folder);
  if (start == std::string_view::npos) return false;
  const std::string_view parent = file.substr(0, start);
  std::error_code unreadable;
  return parent.ends_with("-packages") ||
         std::filesystem::exists(fmt::format("{}{}__init__.py", parent, folder), unreadable);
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

Runtime runtime_behind(Stack stack) {
  if (is_managed(stack)) return Runtime::managed;
  const auto modules = stack.modules();
  const auto caller =
      std::ranges::find_if(modules, [](const Module* each) { return !each || !is_clsan_or_loader(*each); });
  return caller != modules.end() && *caller && is_sycl_runtime((*caller)->path) ? Runtime::sycl : Runtime::none;
}

void skip_runtime_frames(std::vector<Frame>& frames) {
  const auto caller = std::ranges::find_if(frames, [](const Frame& frame) { return !is_sycl_runtime(frame.module); });
  if (caller == frames.begin() || caller == frames.end()) return;
  // The runtime's headers are compiled into its caller, which may itself be a library that the user called.
  const auto own = std::ranges::find(caller, frames.end(), false, &Frame::is_library);
  frames.erase(frames.begin(), own != frames.end() && own->module == caller->module ? own : caller);
}

}  // namespace clsan::report
