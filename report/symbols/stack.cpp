#include "report/symbols/stack.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <new>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "report/symbols/module.h"
#include "report/symbols/python.h"
#include "report/symbols/trace.h"
#include "support/process_wide.h"

namespace clsan::report {

struct StackRecord {
  std::vector<std::uintptr_t> addresses;
  std::vector<const Module*> modules;
  std::span<const ScriptFrame> script;
  Stack recording;
};

namespace {

constexpr std::size_t kMaxRecords = 1 << 16;

using Addresses = std::span<const std::uintptr_t>;

class Records {
 public:
  const StackRecord* intern(Addresses addresses, std::span<const ScriptFrame> script, std::uint64_t unloaded) {
    auto& latest = by_script_[script.data()];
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

  const StackRecord* intern_replay(const StackRecord& replay, Stack recording) {
    const StackRecord*& known = replays_[{&replay, recording}];
    if (!known && records_.size() < kMaxRecords)
      known = &records_.emplace_back(StackRecord{replay.addresses, replay.modules, replay.script, recording});
    return known ? known : &replay;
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
  std::map<const ScriptFrame*, std::unordered_map<std::string_view, Latest>> by_script_;
  std::map<std::pair<const StackRecord*, Stack>, const StackRecord*> replays_;
};

/// Where a capture begins. Only traces with the same origin can be compared with the stack.
struct TraceOrigin {
  std::uintptr_t caller;
  std::uintptr_t frame;
  const ScriptFrame* script;

  bool operator==(const TraceOrigin&) const = default;
};

/// Spares the unwinding of a stack that has been captured before.
class RecentTraces {
 public:
  std::optional<const StackRecord*> recognise(const TraceOrigin& origin, std::uint64_t unloaded) {
    // The same addresses may now be in other functions.
    if (std::exchange(unloaded_, unloaded) != unloaded) forget();
    const auto alike = by_origin_.find(origin);
    if (alike == by_origin_.end()) return std::nullopt;
    const auto found = std::ranges::find_if(alike->second, [](const Known& each) { return each.trace.is_on_stack(); });
    return found == alike->second.end() ? std::nullopt : std::optional{found->record};
  }

  void add(const TraceOrigin& origin, std::uint64_t unloaded, Trace trace, const StackRecord* record) {
    if (!trace.can_be_recognised() || unloaded != unloaded_) return;
    if (++added_ > kMostTraces) forget();
    std::vector<Known>& alike = by_origin_[origin];
    if (alike.size() == kMostAlike) alike.pop_back();
    alike.push_back({std::move(trace), record});
  }

 private:
  static constexpr std::size_t kMostTraces = 4096;
  static constexpr std::size_t kMostAlike = 128;

  struct Known {
    Trace trace;
    const StackRecord* record;
  };

  struct Hash {
    std::size_t operator()(const TraceOrigin& origin) const noexcept {
      return origin.caller + 31 * (origin.frame + 31 * reinterpret_cast<std::uintptr_t>(origin.script));
    }
  };

  void forget() {
    by_origin_.clear();
    added_ = 0;
  }

  std::unordered_map<TraceOrigin, std::vector<Known>, Hash> by_origin_;
  std::size_t added_ = 0;
  std::uint64_t unloaded_ = 0;
};

struct Stacks {
  Records records;
  RecentTraces recent;
};

const StackRecord* record_of(std::uintptr_t caller, std::uintptr_t frame) try {
  const std::span<const ScriptFrame> script = script_frames();
  const TraceOrigin origin{caller, frame, script.data()};
  std::uint64_t unloaded = 0;
  std::optional<const StackRecord*> record;
  ProcessWide<Stacks>::with([&](Stacks& stacks) {
    unloaded = modules_unloaded();
    record = stacks.recent.recognise(origin, unloaded);
  });
  if (record) return *record;

  // The interpreter's own path through one line changes as it warms up, which must not make that another site.
  Trace trace = Trace::unwind(caller, !script.empty());
  if (trace.addresses().empty()) return nullptr;
  ProcessWide<Stacks>::with([&](Stacks& stacks) {
    record = stacks.records.intern(trace.addresses(), script, unloaded);
    stacks.recent.add(origin, unloaded, std::move(trace), *record);
  });
  return record.value_or(nullptr);
} catch (const std::bad_alloc&) {
  return nullptr;
}

constinit thread_local Stack being_replayed;
/// In any thread. It spares each launch the look-up of a thread's variable, which is a call in a loaded library.
constinit std::atomic<bool> has_replayed{false};

const StackRecord* as_replay(const StackRecord* record) try {
  ProcessWide<Stacks>::with([&](Stacks& stacks) { record = stacks.records.intern_replay(*record, being_replayed); });
  return record;
} catch (const std::bad_alloc&) {
  return record;
}

}  // namespace

ReplayScope::ReplayScope(Stack recorded_at) : outer_(std::exchange(being_replayed, recorded_at)) {
  has_replayed.store(true, std::memory_order_relaxed);
}

ReplayScope::~ReplayScope() { being_replayed = outer_; }

bool is_replaying() { return has_replayed.load(std::memory_order_relaxed) && !being_replayed.empty(); }

Stack Stack::recording() const { return empty() ? Stack{} : record_->recording; }

[[gnu::noinline]] Stack Stack::capture() {
  Stack stack;
  stack.record_ = record_of(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
                            reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  if (is_replaying() && !stack.empty()) stack.record_ = as_replay(stack.record_);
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
