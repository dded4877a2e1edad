#include "report/symbols/stack.h"

#include <unwind.h>

#include <array>
#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "report/symbols/module.h"
#include "report/symbols/python.h"
#include "support/process_wide.h"

namespace clsan::report {

struct StackRecord {
  std::vector<std::uintptr_t> addresses;
  std::vector<const Module*> modules;
  std::span<const ScriptFrame> script;
};

namespace {

constexpr std::size_t kMaxFrames = 32;
constexpr std::size_t kMaxRecords = 1 << 16;

using Addresses = std::span<const std::uintptr_t>;

class Records {
 public:
  const StackRecord* intern(Addresses addresses, std::vector<ScriptFrame> calls) {
    if (records_.size() == kMaxRecords && !by_script_.contains(calls)) return nullptr;
    auto& [script, latest] = *by_script_.try_emplace(std::move(calls)).first;
    const std::uint64_t unloaded = modules_unloaded();
    const auto known = latest.find(bytes_of(addresses));
    if (known != latest.end() && known->second.unloaded == unloaded) return known->second.record;

    // After an unload the same addresses may belong to another library, which makes them another site.
    auto modules = modules_of(addresses);
    if (known != latest.end() && known->second.record->modules == modules) {
      known->second.unloaded = unloaded;
      return known->second.record;
    }
    if (records_.size() == kMaxRecords) return nullptr;
    records_.push_back({{addresses.begin(), addresses.end()}, std::move(modules), script});
    const StackRecord& record = records_.back();
    latest[bytes_of(record.addresses)] = {&record, unloaded};
    return &record;
  }

 private:
  struct Latest {
    const StackRecord* record;
    std::uint64_t unloaded;
  };

  static std::string_view bytes_of(Addresses addresses) {
    return {reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes()};
  }

  std::vector<const Module*> modules_of(Addresses addresses) {
    std::vector<const Module*> modules;
    modules.reserve(addresses.size());
    for (const std::uintptr_t address : addresses) {
      auto module = module_holding(address - 1);
      modules.push_back(module ? &*modules_.insert(std::move(*module)).first : nullptr);
    }
    return modules;
  }

  std::deque<StackRecord> records_;
  std::set<Module> modules_;
  std::map<std::vector<ScriptFrame>, std::unordered_map<std::string_view, Latest>> by_script_;
};

struct Trace {
  std::uintptr_t first;  ///< Frames before this return address are those of the capture itself.
  /// The interpreter's own path through one line changes as it warms up, which must not make that another site.
  bool ends_at_interpreter;
  std::array<std::uintptr_t, kMaxFrames> addresses{};
  std::size_t size = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& trace = *static_cast<Trace*>(data);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (address == 0 || (trace.ends_at_interpreter && is_in_interpreter(address))) return _URC_END_OF_STACK;
  if (trace.size > 0 || address == trace.first) trace.addresses[trace.size++] = address;
  return trace.size == kMaxFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

std::vector<ScriptFrame> script_frames_or_none() noexcept {
  try {
    return script_frames();
  } catch (const std::bad_alloc&) {
    return {};
  }
}

}  // namespace

[[gnu::noinline]] Stack Stack::capture() {
  std::vector<ScriptFrame> script = script_frames_or_none();
  Trace trace{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), !script.empty()};
  _Unwind_Backtrace(add_frame, &trace);
  Stack stack;
  if (trace.size == 0) return stack;
  ProcessWide<Records>::with([&](Records& records) {
    stack.record_ = records.intern({trace.addresses.data(), trace.size}, std::move(script));
  });
  return stack;
}

std::span<const std::uintptr_t> Stack::addresses() const {
  if (empty()) return {};
  return record_->addresses;
}

std::span<const Module* const> Stack::modules() const {
  if (empty()) return {};
  return record_->modules;
}

std::span<const ScriptFrame> Stack::script() const {
  if (empty()) return {};
  return record_->script;
}

}  // namespace clsan::report
