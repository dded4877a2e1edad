#include "compiler/tool/frontend/prelude.h"

#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>
#include <set>

namespace clsan::compiler {
namespace {

constexpr std::string_view kBaseHeader =
#include "opencl-c-base.h.inc"
    ;
constexpr std::string_view kClangsVendorBuiltIns =
#include "opencl-c-vendors.h.inc"
    ;
constexpr std::string_view kOtherVendorBuiltIns =
#include "frontend/vendor_built_ins.cl.inc"
    ;

// Drivers have these without announcing them. They only let more sources through, and change the meaning of none, so
// they are always on. A source that tests their macros still gets the driver's answer.
constexpr std::array kHarmlessFeatures = {"__opencl_c_3d_image_writes",
                                          "__opencl_c_atomic_order_acq_rel",
                                          "__opencl_c_atomic_order_seq_cst",
                                          "__opencl_c_atomic_scope_all_devices",
                                          "__opencl_c_atomic_scope_device",
                                          "__opencl_c_images",
                                          "__opencl_c_program_scope_global_variables",
                                          "__opencl_c_read_write_images"};

/// `clsan check` has no driver, and takes Clang as it is.
bool is_of_a_driver(const Dialect& dialect) { return !dialect.macros.empty(); }

bool is_extension(std::string_view name) {
  return name.starts_with("cl_") || name.starts_with("cles_") || name.starts_with("__opencl_c_");
}

std::string undefine(const std::string& name) { return "#undef " + name.substr(0, name.find('(')) + "\n"; }

std::string define(const std::string& name, const std::string& value) {
  // The empty line absorbs a trailing backslash.
  return undefine(name) + "#define " + name + " " + value.substr(0, value.find_first_of("\r\n")) + "\n\n";
}

std::string declarations(const Dialect& dialect, std::uint32_t version) {
  std::string text;
  for (const auto& [name, value] : dialect.macros) {
    if (is_extension(name)) text += define(name, value);
  }
  for (const char* feature : kHarmlessFeatures) {
    if (version >= 200 || feature == std::string_view("__opencl_c_images")) text += define(feature, "1");
  }
  text += kBaseHeader;
  // Some drivers' headers leave these on, and programs come to rely on it.
  for (const std::string name : {"cl_khr_fp16", "cl_khr_fp64"}) {
    if (dialect.macros.contains(name)) text += "#pragma OPENCL EXTENSION " + name + " : enable\n";
  }
  static constexpr std::pair<const char*, std::string_view> shorthands[] = {
      {"__ovld", "overloadable"}, {"__conv", "convergent"}, {"__purefn", "pure"}, {"__cnfn", "const"}};
  for (const auto& [name, attribute] : shorthands)
    text += define(name, "__attribute__((" + std::string(attribute) + "))");
  text += kClangsVendorBuiltIns;
  text += kOtherVendorBuiltIns;
  for (const auto& [name, attribute] : shorthands) text += undefine(name);
  return text;
}

/// __has_builtin(x) becomes the macro clsan__has_builtin_x. Until the driver has answered, that counts as 0.
std::string feature_tests(const Dialect& dialect) {
  std::string text;
  for (const std::string_view view : kFeatureTests) {
    const std::string test(view);
    text += define(test + "(feature)", "clsan" + test + "_##feature");
  }
  for (const auto& [test, answer] : dialect.feature_tests) {
    std::string name = "clsan" + test.substr(0, test.find(')'));
    std::ranges::replace(name, '(', '_');
    text += define(name, answer);
  }
  return text;
}

}  // namespace

std::string triple(const Dialect& dialect) {
  const bool wide = dialect.address_bits == 64;
  if (dialect.target == Dialect::Target::nvptx) return wide ? "nvptx64-nvidia-nvcl" : "nvptx-nvidia-nvcl";
  if (dialect.target == Dialect::Target::amdgcn) return "amdgcn-amd-amdhsa";
  if (dialect.target == Dialect::Target::spir) return wide ? "spir64-unknown-unknown" : "spir-unknown-unknown";
  const llvm::Triple host(llvm::sys::getProcessTriple());
  return (wide ? host.get64BitArchVariant() : host.get32BitArchVariant()).str();
}

std::string extensions_option(const Dialect& dialect) {
  if (!is_of_a_driver(dialect)) return "-cl-ext=+all";
  std::set<std::string> names(kHarmlessFeatures.begin(), kHarmlessFeatures.end());
  names.insert(dialect.unannounced.begin(), dialect.unannounced.end());
  for (const auto& [name, value] : dialect.macros) {
    if (is_extension(name)) names.insert(name);
  }
  // Clang refuses a target that has the first of a pair without the second.
  static constexpr std::pair<const char*, const char*> implications[] = {
      {"cl_khr_fp64", "__opencl_c_fp64"},
      {"__opencl_c_fp64", "cl_khr_fp64"},
      {"__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"},
      {"__opencl_c_pipes", "__opencl_c_generic_address_space"},
      {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space"}};
  for (const auto& [first, second] : implications) {
    if (names.contains(first)) names.insert(second);
  }
  std::string option = "-cl-ext=-all";
  for (const std::string& name : names) option += ",+" + name;
  return option;
}

std::string prelude(const Dialect& dialect, const BuildOptions& options, std::uint32_t version) {
  std::string text = "# 1 \"<driver>\" 3\n";
  text += define("__OPENCL_VERSION__", std::to_string(std::max(version, 120U)));
  text += declarations(dialect, version);
  if (is_of_a_driver(dialect)) text += feature_tests(dialect);
  for (const std::string& name : dialect.absent) text += undefine(name);
  for (const auto& [name, value] : dialect.macros) text += define(name, value);
  text += "# 1 \"<command line>\"\n";
  for (const auto& [name, value] : options.macros) {
    if (!name.empty()) text += value ? define(name, *value) : undefine(name);
  }
  for (const std::string& file : options.forced_includes) text += "#include \"" + file + "\"\n";
  return text;
}

}  // namespace clsan::compiler
