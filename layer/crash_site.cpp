#include "layer/crash_site.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <span>

namespace clsan::layer {
namespace {

void* program_counter(const ucontext_t& context) {
#if defined(__x86_64__)
  return reinterpret_cast<void*>(context.uc_mcontext.gregs[REG_RIP]);
#else
  return reinterpret_cast<void*>(context.uc_mcontext.pc);
#endif
}

/// PoCL loads each kernel as a library named after it, as NAME/SIZES/NAME.so, with a launcher function that has the
/// name too.
std::string_view kernel_in(const Dl_info& place) {
  std::string_view file = place.dli_fname ? place.dli_fname : "";
  if (!file.ends_with(".so")) return {};
  constexpr std::string_view kPrefix = "_pocl_kernel_";
  std::string_view symbol = place.dli_sname ? place.dli_sname : "";
  if (symbol.starts_with(kPrefix)) return symbol.substr(kPrefix.size(), symbol.rfind("_workgroup") - kPrefix.size());
  // A helper that was not inlined has no symbol, and the stack may not unwind from it.
  const auto take_last_part = [&file] {
    const std::string_view part = file.substr(file.rfind('/') + 1);
    file.remove_suffix(std::min(file.size(), part.size() + 1));
    return part;
  };
  file.remove_suffix(std::string_view{".so"}.size());
  const std::string_view name = take_last_part();
  const bool has_sizes = std::ranges::count(take_last_part(), '-') >= 2;
  return has_sizes && take_last_part() == name ? name : std::string_view{};
}

/// Intel's driver compiles kernels into anonymous memory and calls them from this library.
bool runs_generated_kernels(const Dl_info& place) {
  const std::string_view file = place.dli_fname ? place.dli_fname : "";
  return file.find("libintelocl") != std::string_view::npos || file.find("libcpu_device") != std::string_view::npos ||
         file.find("libOclCpuBackEnd") != std::string_view::npos;
}

}  // namespace

void CrashSite::prepare() {
  void* frame = nullptr;
  backtrace(&frame, 1);
}

CrashSite::CrashSite(const ucontext_t& context) {
  std::array<void*, 24> all{};
  const std::span frames{all.data(), static_cast<size_t>(backtrace(all.data(), all.size()))};
  void* const crashed_at = program_counter(context);
  bool in_no_library = false;
  for (auto frame = std::ranges::find(frames, crashed_at); frame != frames.end(); ++frame) {
    Dl_info place{};
    if (dladdr(*frame, &place) == 0) {
      in_no_library = true;
      continue;
    }
    kernel_ = kernel_in(place);
    is_generated_ = in_no_library && runs_generated_kernels(place);
    if (is_kernel_code()) return;
    in_no_library = false;
  }
}

}  // namespace clsan::layer
