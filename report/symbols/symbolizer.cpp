#include "report/symbols/symbolizer.h"

#include <algorithm>

#include "report/symbols/ownership.h"

namespace clsan::report {
namespace {

// A native library's calls must leave room in the report for the script that called it.
constexpr std::size_t kMostAboveScript = 3;

bool is_outermost(const Frame& frame) {
  return frame.function == "main" || frame.function.starts_with("__libc_start_");
}

/// Keeps the innermost frames, and the first of the user's own wherever it is.
void make_room_for_script(std::vector<Frame>& frames) {
  const auto own = std::ranges::find(frames, false, &Frame::is_library);
  if (own != frames.end() && own - frames.begin() >= std::ptrdiff_t{kMostAboveScript})
    frames[kMostAboveScript - 1] = *own;
  frames.resize(std::min(frames.size(), kMostAboveScript));
}

}  // namespace

std::vector<Frame> Symbolizer::frames(Stack stack) {
  const auto addresses = stack.addresses();
  const auto modules = stack.modules();
  OpenFiles files;

  std::size_t index = 0;
  while (index < modules.size() && is_plumbing(modules[index], files)) ++index;
  // A replay has no host code of the user's.
  if (index < modules.size() && modules[index] && base_name(modules[index]->path) == "clsan-replay") return {};

  std::vector<Frame> frames;
  for (; index < modules.size() && (frames.empty() || !is_outermost(frames.back())); ++index) {
    if (!stack.script().empty() && modules[index] && is_python_binding(*modules[index])) break;
    std::ranges::move(frames_at(modules[index], addresses[index], files), std::back_inserter(frames));
  }
  // clsan.h defines its functions in the program.
  if (!frames.empty() && frames.front().function.starts_with("clsan_mark_")) frames.erase(frames.begin());
  skip_runtime_frames(frames);
  // Threads and stripped programs show no main, and begin in the C library.
  while (!frames.empty() && base_name(frames.back().module).starts_with("libc.so")) frames.pop_back();
  if (!stack.script().empty()) make_room_for_script(frames);
  for (const ScriptFrame& call : stack.script()) {
    frames.push_back({call.function, call.file, call.line, {}, 0, is_library_script(call.file)});
  }
  return frames;
}

bool Symbolizer::is_plumbing(const Module* module, OpenFiles& files) {
  if (module == nullptr || module->is_program) return false;
  if (is_clsan_or_loader(*module)) return true;
  if (const auto known = plumbing_.find(module); known != plumbing_.end()) return known->second;
  return plumbing_[module] = files.try_emplace(module, *module).first->second.address_of("clGetLayerInfo").has_value();
}

std::vector<Frame> Symbolizer::frames_at(const Module* module, std::uintptr_t return_address, OpenFiles& files) {
  // The return address itself may already belong to the next line.
  const std::uintptr_t call = return_address - 1;
  if (module == nullptr) return {Frame{.address = call, .is_library = true}};
  auto& frames = frames_[{module, call}];
  if (!frames.empty()) return frames;
  frames = files.try_emplace(module, *module).first->second.frames_at(call - module->bias);
  const bool is_library = is_library_module(*module);
  for (Frame& frame : frames) frame.is_library |= is_library || (!module->is_program && frame.file.empty());
  return frames;
}

}  // namespace clsan::report
