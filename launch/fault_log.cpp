#include "launch/fault_log.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "report/reporter.h"

namespace clsan::launch {
namespace {

using shadow::driver;

struct Table {
  cl_uint flag, unused;
  cl_ulong overflowed;
  std::array<LogEntry, 1024> entries;
  std::array<cl_uint, 1024> locks;  ///< For a device without 64-bit atomics.
};

}  // namespace

FaultLog::FaultLog(const shadow::Context& context, std::shared_ptr<shadow::Workshop> workshop,
                   const shadow::Device& device)
    : workshop_(std::move(workshop)),
      host_block_(shadow::allocate_host_block(sizeof(Table))),
      is_on_host_(context.on_host) {
  std::memset(host_block_.get(), 0, sizeof(Table));
  if (is_on_host_) {
    table_ = shadow::buffer_over(*workshop_, CL_MEM_READ_WRITE, host_block_, 0, sizeof(Table));
  } else {
    table_ = workshop_->create_buffer(sizeof(Table), CL_MEM_COPY_HOST_PTR, host_block_.get());
    flag_ = shadow::HostLocatedBuffer::create(workshop_, device, sizeof(cl_uint));
  }
  if (!table_) throw std::runtime_error{"the driver has no room for the log of faults"};
}

bool FaultLog::fetch(size_t bytes) {
  if (is_on_host_ || driver().clEnqueueReadBuffer(workshop_->queue(), table(), CL_TRUE, 0, bytes, host_block_.get(), 0,
                                                  nullptr, nullptr) == CL_SUCCESS) {
    return true;
  }
  report::note({"The driver did not hand over what twins recorded, so some faults may be missing."});
  return false;
}

// Launches that are still running may write the flag and the table meanwhile. Only finished ones' entries are used.
[[gnu::no_sanitize("thread")]] bool FaultLog::has_news() {
  if (!flag_ && !fetch(sizeof(cl_uint))) return false;
  const cl_uint flag = *static_cast<const volatile cl_uint*>(flag_ ? flag_->bytes() : host_block_.get());
  return std::exchange(seen_flag_, flag) != flag;
}

[[gnu::no_sanitize("thread")]] void FaultLog::collect(std::span<const std::shared_ptr<const Launch>> finished,
                                                      std::vector<BadAccess>& found) {
  if (finished.empty() || (!has_news() && !awaits_launches_) || !fetch(sizeof(Table))) return;
  const auto& table = *reinterpret_cast<const Table*>(host_block_.get());
  if (table.overflowed != 0) report::note({"More than 1024 sites had faults, and the rest are not reported."});
  awaits_launches_ = false;
  for (size_t index = 0; index < table.entries.size(); ++index) {
    const LogEntry& entry = table.entries.at(index);
    if (entry.owner == 0) continue;
    auto reported = reported_.find(index);
    if (reported == reported_.end()) {
      const auto owner = std::ranges::find(finished, static_cast<std::uint32_t>(entry.owner), &Launch::serial);
      awaits_launches_ |= owner == finished.end();
      if (owner == finished.end()) continue;
      reported = reported_.emplace(index, Reported{found.emplace_back(decode(entry, *owner))}).first;
    }
    const std::uint64_t repeats = entry.repeats;
    if (repeats == reported->second.repeats) continue;
    found.emplace_back(reported->second.access).occurrences =
        repeats - std::exchange(reported->second.repeats, repeats);
  }
}

[[gnu::no_sanitize("thread")]] std::vector<BadAccess> FaultLog::peek(
    std::span<const std::shared_ptr<const Launch>> unfinished) const {
  std::vector<BadAccess> found;
  if (!is_on_host_) return found;
  for (const LogEntry& entry : reinterpret_cast<const Table*>(host_block_.get())->entries) {
    const auto owner = std::ranges::find(unfinished, static_cast<std::uint32_t>(entry.owner), &Launch::serial);
    if (owner != unfinished.end() && entry.count > 0) found.push_back(decode(entry, *owner));
  }
  return found;
}

}  // namespace clsan::launch
