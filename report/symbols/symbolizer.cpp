#include "report/symbols/symbolizer.h"

#include <algorithm>

#include "report/symbols/sycl.h"

namespace clsan::report {
namespace {

// A native library's calls must leave room in the report for the script that called it.
constexpr std::size_t kMostAboveScript = 3;

bool is_outermost(const Frame& frame) {
  return frame.function == "main" || frame.function.starts_with("__libc_start_");
}

}  // namespace

std::vector<Frame> Symbolizer::frames(Stack stack) {
  const auto addresses = stack.addresses();
  const auto modules = stack.modules();
  OpenFiles files;

  std::size_t index = 0;
  while (index < modules.size() && is_plumbing(modules[index], files)) ++index;

  std::vector<Frame> frames;
  for (; index < modules.size() && (frames.empty() || !is_outermost(frames.back())); ++index) {
    if (!stack.script().empty() && modules[index] && is_python_binding(*modules[index])) break;
    std::ranges::move(frames_at(modules[index], addresses[index], files), std::back_inserter(frames));
  }
  skip_sycl_frames(frames);
  // Threads and stripped programs show no main, and begin in the C library.
  while (!frames.empty() && base_name(frames.back().module).starts_with("libc.so")) frames.pop_back();
  if (!stack.script().empty()) frames.resize(std::min(frames.size(), kMostAboveScript));
  for (const ScriptFrame& call : stack.script()) frames.push_back({call.function, call.file, call.line});
  return frames;
}

bool Symbolizer::is_plumbing(const Module* module, OpenFiles& files) {
  if (module == nullptr || module->is_program) return false;
  if (is_clsan_or_loader(*module)) return true;
  if (const auto known = plumbing_.find(module); known != plumbing_.end()) return known->second;
  return plumbing_[module] = files.try_emplace(module, *module).first->second.defines("clGetLayerInfo");
}

std::vector<Frame> Symbolizer::frames_at(const Module* module, std::uintptr_t return_address, OpenFiles& files) {
  // The return address itself may already belong to the next line.
  const std::uintptr_t call = return_address - 1;
  if (module == nullptr) return {Frame{.address = call}};
  auto& frames = frames_[{module, call}];
  if (frames.empty()) frames = files.try_emplace(module, *module).first->second.frames_at(call - module->bias);
  return frames;
}

}  // namespace clsan::report
