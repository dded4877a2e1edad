#include "checks/twins/log.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include "device/abi/arguments.h"
#include "report/reporter.h"

namespace clsan::twins {
namespace {

constexpr std::chrono::seconds kTimeoutOfPeek{1};

using Table = abi::clsan_Log;

/// What a log has in pinned memory, on a device that offers it.
struct Pinned {
  std::array<cl_uint, abi::CLSAN_FLAG_WORDS> flag;
  Table peeked;  ///< A read that does not block can hang in other memory, as shadow/staging.cpp explains.
};

}  // namespace

Log::Log(const shadow::Context& context, std::shared_ptr<ContextResources> resources, const Device& device)
    : resources_(std::move(resources)),
      host_block_(shadow::allocate_host_block(sizeof(Table))),
      is_on_host_(context.on_host) {
  std::memset(host_block_.get(), 0, sizeof(Table));
  if (is_on_host_) {
    table_ = shadow::buffer_over(*resources_, CL_MEM_READ_WRITE, host_block_, 0, sizeof(Table));
  } else {
    table_ = resources_->create_buffer(sizeof(Table), CL_MEM_COPY_HOST_PTR, host_block_.get());
    flag_ = HostLocatedBuffer::create(resources_, device, sizeof(Pinned));
  }
  if (!table_) throw std::runtime_error{"the driver has no room for the log of faults"};
}

bool Log::fetch(size_t bytes) {
  if (is_on_host_ || driver().clEnqueueReadBuffer(resources_->queue(), table(), CL_TRUE, 0, bytes, host_block_.get(), 0,
                                                  nullptr, nullptr) == CL_SUCCESS) {
    return true;
  }
  report::gap(report::Gap::log_unread);
  return false;
}

// A driver may hold the read back until the launch that uses the table has ended.
bool Log::fetch_or_give_up(Table& copy) {
  cl_event event = nullptr;
  if (driver().clEnqueueReadBuffer(resources_->queue(), table(), CL_FALSE, 0, sizeof copy, &copy, 0, nullptr, &event) !=
      CL_SUCCESS) {
    return false;
  }
  const Owned<cl_event> read{event};
  driver().clFlush(resources_->queue());
  const auto deadline = std::chrono::steady_clock::now() + kTimeoutOfPeek;
  cl_int state = CL_QUEUED;
  while (state > CL_COMPLETE && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    if (driver().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr) !=
        CL_SUCCESS) {
      return false;
    }
  }
  return state == CL_COMPLETE;
}

// Launches that are still running may write the flag and the table meanwhile. Only finished ones' entries are used.
[[gnu::no_sanitize_thread]] cl_uint Log::read_flag(size_t word) const {
  return static_cast<const volatile cl_uint*>(flag_ ? flag_->bytes() : host_block_.get())[word];
}

bool Log::is_quiet() const { return flag_ && !awaits_launches_ && read_flag() == seen_flag_; }

bool Log::has_news() {
  if (!flag_ && !fetch(sizeof(cl_uint))) return false;
  const cl_uint flag = read_flag();
  return std::exchange(seen_flag_, flag) != flag;
}

bool Log::collect(Launches finished, std::vector<FaultRecord>& found, bool may_wait) {
  if (!may_wait && !is_on_host_) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    return lock && is_quiet();
  }
  const std::lock_guard lock{mutex_};
  if ((has_news() || awaits_launches_) && fetch(sizeof(Table))) read_entries(finished, found);
  return true;
}

[[gnu::no_sanitize_thread]] void Log::read_entries(Launches finished, std::vector<FaultRecord>& found) {
  const auto& table = *reinterpret_cast<const Table*>(host_block_.get());
  if (table.overflowed != 0) report::gap(report::Gap::log_full, {.values = {std::to_string(abi::CLSAN_ENTRIES)}});
  awaits_launches_ = false;
  for (size_t index = 0; index < abi::CLSAN_ENTRIES; ++index) {
    const abi::clsan_LogEntry& entry = table.entries[index];
    if (entry.owner == 0) continue;
    auto reported = reported_.find(index);
    if (reported == reported_.end()) {
      const auto owner = std::ranges::find(finished, abi::clsan_serial_of(entry.owner), &shadow::Launch::serial);
      awaits_launches_ |= owner == finished.end();
      if (owner == finished.end()) continue;
      reported = reported_.emplace(index, Reported{found.emplace_back(decode(entry, *owner))}).first;
    }
    const std::uint64_t repeats = entry.repeats;
    if (repeats == reported->second.repeats) continue;
    found.emplace_back(reported->second.access).occurrences =
        repeats - std::exchange(reported->second.repeats, repeats);
  }
  entries_ = reported_.size();
}

[[gnu::no_sanitize_thread]] std::vector<FaultRecord> Log::peek(Launches launches, bool may_ask_driver) {
  std::vector<FaultRecord> found;
  std::unique_lock lock{mutex_, std::defer_lock};
  if (launches.empty()) return found;
  Table& table = flag_ ? static_cast<Pinned*>(flag_->bytes())->peeked : *reinterpret_cast<Table*>(host_block_.get());
  if (!is_on_host_ && !(may_ask_driver && lock.try_lock() && !is_quiet() && fetch_or_give_up(table))) return found;
  for (const abi::clsan_LogEntry& entry : table.entries) {
    const auto owner = std::ranges::find(launches, abi::clsan_serial_of(entry.owner), &shadow::Launch::serial);
    if (owner != launches.end() && entry.count > 0) found.push_back(decode(entry, *owner));
  }
  return found;
}

}  // namespace clsan::twins
