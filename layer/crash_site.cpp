#include "layer/crash_site.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <span>

#include "layer/generated_code.h"
#include "support/try_read.h"

namespace clsan::layer {
namespace {

/// Where a frame pointer leads.
struct FrameRecord {
  std::uintptr_t next;
  void* code;
};

FrameRecord innermost_frame(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
#if defined(__x86_64__)
  return {static_cast<std::uintptr_t>(machine.gregs[REG_RBP]), reinterpret_cast<void*>(machine.gregs[REG_RIP])};
#else
  return {machine.regs[29], reinterpret_cast<void*>(machine.pc)};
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

/// Such code has no tables to unwind by, but it keeps frame pointers. A crash in a library that it calls does not
/// count, since the driver's own kernel for transfers calls memcpy().
std::optional<CrashSite::Generated> generated_kernel_at(FrameRecord frame) {
  constexpr int kDeepestCall = 32;
  void* callee = nullptr;
  for (int depth = 0; depth < kDeepestCall; ++depth) {
    if (Dl_info place{}; dladdr(frame.code, &place) != 0) {
      if (!callee || !runs_generated_kernels(place)) break;
      return CrashSite::Generated{reinterpret_cast<std::uintptr_t>(callee),
                                  reinterpret_cast<std::uintptr_t>(frame.code)};
    }
    callee = frame.code;
    const auto caller = try_read<FrameRecord>(frame.next);
    if (!caller) break;
    frame = *caller;
  }
  return std::nullopt;
}

/// The vector function ABI names a vectorised variant _ZGV<signature>_<name>.
std::string scalar_name(const std::string& symbol) {
  return symbol.starts_with("_ZGV") ? symbol.substr(symbol.find('_', 1) + 1) : symbol;
}

std::string_view kernel_on_stack(void* crashed_at) {
  std::array<void*, 24> all{};
  const std::span frames{all.data(), static_cast<size_t>(backtrace(all.data(), all.size()))};
  for (auto frame = std::ranges::find(frames, crashed_at); frame != frames.end(); ++frame) {
    Dl_info place{};
    const std::string_view kernel = dladdr(*frame, &place) != 0 ? kernel_in(place) : std::string_view{};
    if (!kernel.empty()) return kernel;
  }
  return {};
}

}  // namespace

void CrashSite::prepare() {
  void* frame = nullptr;
  backtrace(&frame, 1);
}

CrashSite::CrashSite(const ucontext_t& context)
    : generated_(generated_kernel_at(innermost_frame(context))),
      kernel_(kernel_on_stack(innermost_frame(context).code)) {}

std::optional<std::string> CrashSite::kernel() const {
  if (!generated_) return std::string{kernel_};
  const auto driver = report::module_holding(generated_->caller);
  const auto symbol = driver ? generated_function_at(generated_->code, *driver) : std::nullopt;
  return symbol ? std::optional{scalar_name(*symbol)} : std::nullopt;
}

}  // namespace clsan::layer
