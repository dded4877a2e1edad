#include "programs/macro_probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "compiler/client/cache.h"
#include "compiler/protocol/protocol.h"
#include "driver/binary.h"
#include "driver/dispatch.h"
#include "programs/builders.h"

namespace clsan::programs {
namespace {

using compiler::Dialect;

constexpr std::string_view kNumbers =
    "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __NV_CL_C_VERSION __CUDA_ARCH__ __clang_major__ __clang_minor__ __GNUC__ "
    "POCL_DEVICE_ADDRESS_BITS";
constexpr std::string_view kSwitches =
    "__IMAGE_SUPPORT__ __ENDIAN_LITTLE__ __EMBEDDED_PROFILE__ FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF __clang__ "
    "__NVPTX__ __AMDGCN__ __AMDGPU__ __AMD__ __GPU__ __CPU__ __SPIR__ __SPIR64__ __x86_64__ __aarch64__ __linux__ "
    "cl_khr_fp64 cl_khr_fp16 cl_amd_fp64 cl_khr_int64 cl_khr_byte_addressable_store cl_khr_3d_image_writes "
    "cl_khr_depth_images cl_khr_gl_msaa_sharing cl_khr_mipmap_image cl_khr_subgroups cl_intel_subgroups "
    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_amd_media_ops "
    "cl_amd_media_ops2 cl_nv_pragma_unroll cl_clang_storage_class_specifiers __opencl_c_3d_image_writes "
    "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device "
    "__opencl_c_atomic_scope_all_devices __opencl_c_device_enqueue __opencl_c_generic_address_space __opencl_c_fp64 "
    "__opencl_c_images __opencl_c_int64 __opencl_c_pipes __opencl_c_program_scope_global_variables "
    "__opencl_c_read_write_images __opencl_c_subgroups __opencl_c_work_group_collective_functions";

constexpr const char* kGenericSpace = "__opencl_c_generic_address_space";

std::set<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string{text}};
  return {std::istream_iterator<std::string>{stream}, {}};
}

std::string language_option(std::string_view options) {
  const size_t at = options.rfind("-cl-std=");
  if (at == std::string_view::npos) return "";
  return std::string{options.substr(at, options.find_first_of(" \t\r\n\"'", at) - at)};
}

/// The language, and the other standard options that decide a macro such as __OPTIMIZE__ or __FAST_RELAXED_MATH__.
std::string options_with_macros(std::string_view options) {
  const std::set<std::string> given = words_of(options);
  std::string chosen = language_option(options);
  for (const std::string option : {"-cl-opt-disable", "-cl-fast-relaxed-math", "-cl-finite-math-only",
                                   "-cl-unsafe-math-optimizations", "-cl-single-precision-constant"}) {
    if (given.contains(option)) chosen += " " + option;
  }
  return chosen;
}

/// Bytes among which stand the names of the kernels that the driver makes of a source. Empty if it refuses the source,
/// whose first kernel must be clsan_probe.
std::string kernels_of(std::string_view source, cl_context context, const Device& device, const std::string& options) {
  if (const auto built = ask_builder(device, {std::string{source}, options}, Purpose::probe))
    return built->kernel_names;
  const BuildInPlace in_place;
  const char* text = source.data();
  const size_t length = source.size();
  const Owned<cl_program> program{driver().clCreateProgramWithSource(context, 1, &text, &length, nullptr)};
  if (!program) return "";
  if (device.quirks.compiles_far_faster_than_it_builds) {
    const cl_int status = driver().clCompileProgram(program.get(), 1, &device.handle, options.c_str(), 0, nullptr,
                                                    nullptr, nullptr, nullptr);
    if (status == CL_COMPILE_PROGRAM_FAILURE) return "";
    // Bitcode has its symbols in plain text only since LLVM 5.
    std::string object = binary_of(program.get(), device.handle);
    if (object.find("clsan_probe") != std::string::npos) return object;
  }
  if (driver().clBuildProgram(program.get(), 1, &device.handle, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
    return "";
  return query_text(driver().clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES);
}

// The answers come back in the names of kernels, so nothing has to run: clsan_3_120_clsan_end says that the fourth
// macro is 120.
std::string probe_source(const std::vector<std::string>& names, const std::set<std::string>& numbers) {
  std::string source =
      "#define clsan_paste(a, b) clsan_##a##_##b##_clsan_end\n#define clsan_name(a, b) clsan_paste(a, b)\n"
      "kernel void clsan_probe(int clsan_x) {}\n";
  for (size_t i = 0; i < names.size(); ++i) {
    source += fmt::format("#ifdef {}\nkernel void clsan_name({}, {})(int clsan_x) {{}}\n#endif\n",
                          names[i].substr(0, names[i].find('(')), i, numbers.contains(names[i]) ? names[i] : "1");
  }
  return source;
}

using Macros = std::map<std::string, std::string>;

/// The defined ones among `names`. Those that are not in `numbers` get the value 1.
std::optional<Macros> ask(cl_context context, const Device& device, const std::string& language,
                          const std::vector<std::string>& names, const std::set<std::string>& numbers) {
  const std::string kernels = kernels_of(probe_source(names, numbers), context, device, language);
  if (kernels.find("clsan_probe") == std::string::npos) return std::nullopt;

  Macros macros;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string prefix = fmt::format("clsan_{}_", i);
    const size_t at = kernels.find(prefix);
    if (at == std::string::npos) continue;
    const size_t value = at + prefix.size();
    macros[names[i]] = kernels.substr(value, kernels.find("_clsan_end", value) - value);
  }
  return macros;
}

/// A value such as 1.5 cannot be part of a kernel's name, and fails the whole probe.
std::optional<Macros> ask_for_values(cl_context context, const Device& device, const std::string& language,
                                     const std::vector<std::string>& names, const std::set<std::string>& valued) {
  if (auto macros = ask(context, device, language, names, valued)) return macros;
  auto macros = ask(context, device, language, names, {});
  if (!macros) return std::nullopt;
  for (auto& [name, value] : *macros) {
    if (!valued.contains(name)) continue;
    auto alone = ask(context, device, language, {name}, {name});
    value = alone ? (*alone)[name] : kUnknownValue;
  }
  return macros;
}

/// A compiler that is older than OpenCL C 3.0's features, as NVIDIA's is, may have those of 2.0 and announce none.
/// Only the generic address space has to be known, as it changes what a source means.
bool has_unannounced_generic_space(const Dialect& dialect, cl_context context, const Device& device,
                                   const std::string& language) {
  constexpr int kFirstClangWithFeatures = 13;
  const auto clang = dialect.macros.find("__clang_major__");
  return language.starts_with("-cl-std=CL3") && !dialect.macros.contains(kGenericSpace) &&
         (clang == dialect.macros.end() || std::stoi(clang->second) < kFirstClangWithFeatures) &&
         !kernels_of("kernel void clsan_probe(global int* p) { generic int* q = p; int* r = q; *r = 0; }", context,
                     device, language)
              .empty();
}

std::optional<Dialect> probe(cl_context context, const Device& device, const std::string& language,
                             const std::string& extensions) {
  const auto unique = words_of(fmt::format("{} {} {}", kNumbers, kSwitches, extensions));
  const std::vector<std::string> names{unique.begin(), unique.end()};
  auto macros = ask(context, device, language, names, words_of(kNumbers));
  if (!macros) return std::nullopt;

  Dialect dialect{.address_bits = query<cl_uint>(driver().clGetDeviceInfo, device.handle, CL_DEVICE_ADDRESS_BITS),
                  .macros = std::move(*macros)};
  for (const std::string& name : names) {
    if (!dialect.macros.contains(name)) dialect.absent.push_back(name);
  }
  const auto has = [&](const char* macro) { return dialect.macros.contains(macro); };
  if (has("__OPENCL_C_VERSION__")) dialect.version = std::stoul(dialect.macros["__OPENCL_C_VERSION__"]);
  if (has("__x86_64__") || has("__aarch64__")) dialect.target = Dialect::Target::host_cpu;
  if (has("__NVPTX__") || has("__NV_CL_C_VERSION")) dialect.target = Dialect::Target::nvptx;
  if (has("__AMDGCN__")) dialect.target = Dialect::Target::amdgcn;
  if (has_unannounced_generic_space(dialect, context, device, language)) dialect.unannounced = {kGenericSpace};
  return dialect;
}

std::optional<Dialect> cached(const std::string& key) {
  const auto bytes = compiler::cache::load("dialect", key);
  return bytes ? std::optional{compiler::decode<Dialect>(*bytes)} : std::nullopt;
}

}  // namespace

std::string extra_options(const Device& device) {
  std::string options;
  for (const char* variable : device.quirks.extra_options_variables) {
    if (const char* value = variable ? std::getenv(variable) : nullptr) options += std::string{" "} + value;
  }
  return options;
}

std::optional<Dialect> dialect_of(cl_context context, const Device& device, std::string_view options) {
  struct Known {
    std::mutex mutex;
    std::map<std::string, Dialect> by_key;
  };
  static auto* const known = new Known;

  const std::string language = language_option(options);
  const std::string extensions = query_text(driver().clGetDeviceInfo, device.handle, CL_DEVICE_EXTENSIONS);
  const std::string key =
      fmt::format("{}\n{}\n{}{}", device.compiler_identity, extensions, language, extra_options(device));
  const std::lock_guard lock{known->mutex};
  if (const auto found = known->by_key.find(key); found != known->by_key.end()) return found->second;
  auto dialect = cached(key);
  if (!dialect) {
    dialect = probe(context, device, language, extensions);
    if (!dialect) return std::nullopt;
    compiler::cache::store("dialect", key, compiler::encode(*dialect));
  }
  return known->by_key[key] = *dialect;
}

std::optional<Macros> predefined_among(const std::set<std::string>& names, const std::set<std::string>& valued,
                                       cl_context context, const Device& device, std::string_view options) {
  // An answer is "=value", or "-" for a name that is not defined.
  struct Known {
    std::mutex mutex;
    std::map<std::string, std::string> answers;
  };
  static auto* const known = new Known;

  const std::string language = options_with_macros(options);
  const std::string compiler_key = fmt::format("{}\n{}{}", device.compiler_identity, language, extra_options(device));
  const auto key = [&](const std::string& name) {
    return fmt::format("{}\n{}\n{}", compiler_key, name, valued.contains(name));
  };
  const std::lock_guard lock{known->mutex};
  std::vector<std::string> unknown;
  for (const std::string& name : names) {
    if (known->answers.contains(key(name))) continue;
    if (auto answer = compiler::cache::load("macro", key(name))) {
      known->answers[key(name)] = std::move(*answer);
    } else {
      unknown.push_back(name);
    }
  }
  const auto found = unknown.empty() ? Macros{} : ask_for_values(context, device, language, unknown, valued);
  if (!found) return std::nullopt;
  for (const std::string& name : unknown) {
    const std::string& answer = known->answers[key(name)] = found->contains(name) ? "=" + found->at(name) : "-";
    compiler::cache::store("macro", key(name), answer);
  }
  Macros macros;
  for (const std::string& name : names) {
    if (const std::string& answer = known->answers[key(name)]; answer.starts_with('=')) macros[name] = answer.substr(1);
  }
  return macros;
}

bool reads_past_null_bytes(cl_context context, const Device& device) {
  using namespace std::string_view_literals;
  constexpr auto kSource = "kernel void clsan_probe(int x) {}\n\0kernel void clsan_after(int x) {}\n"sv;
  return kernels_of(kSource, context, device, "-w").find("clsan_after") != std::string::npos;
}

}  // namespace clsan::programs
