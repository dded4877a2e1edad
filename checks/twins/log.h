#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "checks/twins/findings/record.h"
#include "driver/host_located_buffer.h"

namespace clsan::twins {

/// Where the twins in one queue record their faults: a table on the device, and a flag that the host can usually see
/// without asking the driver. A launch that does nothing wrong therefore costs no transfer.
class Log {
 public:
  /// Throws std::runtime_error if the driver has no room for it.
  Log(const shadow::Context& context, std::shared_ptr<ContextResources> resources, const Device& device);

  /// Unique in the process, which a handle is not.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] cl_mem table() const { return table_.get(); }
  [[nodiscard]] const SharedBuffer& shared_table() const { return table_; }
  [[nodiscard]] cl_mem flag() const { return flag_ ? flag_->buffer() : table(); }

  /// A new number for a launch to record its faults under.
  static std::uint32_t take_serial() { return ++serials; }

  /// Whether the entries that are left are better kept for new sites than spent on more buffers at known ones.
  [[nodiscard]] bool is_crowded() const { return entries_.load(std::memory_order_relaxed) >= kCrowdedAt; }
  /// As far as the host has read it.
  [[nodiscard]] bool is_empty() const { return entries_.load(std::memory_order_relaxed) == 0; }

  /// Whether a lean twin has faulted under this tag, as far as the host can see at no cost.
  [[nodiscard]] bool shows_lean_fault(cl_ulong tag) const { return flag_ && read_flag(abi::CLSAN_LEAN_TAG) == tag; }

  using Launches = std::span<const std::shared_ptr<const shadow::Launch>>;

  /// Adds what these launches, which have finished, recorded. False if that takes a wait which it may not make.
  [[nodiscard]] bool collect(Launches finished, std::vector<FaultRecord>& found, bool may_wait);
  /// What launches that may never finish have recorded so far. A table on the device can be seen only by asking the
  /// driver, which gets a second to answer.
  [[nodiscard]] std::vector<FaultRecord> peek(Launches launches, bool may_ask_driver);

 private:
  [[nodiscard]] cl_uint read_flag(size_t word = abi::CLSAN_FLAG) const;
  /// Whether the flag shows, without the driver's help, that there is nothing to collect.
  [[nodiscard]] bool is_quiet() const;
  bool has_news();
  bool fetch(size_t bytes);
  bool fetch_or_give_up(abi::clsan_Log& copy);
  void read_entries(Launches finished, std::vector<FaultRecord>& found);

  static constexpr size_t kCrowdedAt = 256;
  static inline constinit std::atomic<std::uint64_t> logs{0};
  static inline constinit std::atomic<std::uint32_t> serials{0};

  std::uint64_t number_ = ++logs;
  std::shared_ptr<ContextResources> resources_;
  std::shared_ptr<std::byte> host_block_;  ///< The table itself on the host, and else a copy of it.
  bool is_on_host_;
  SharedBuffer table_;
  std::unique_ptr<HostLocatedBuffer> flag_;
  std::atomic<size_t> entries_{0};

  std::mutex mutex_;  ///< Guards the rest and the copy. It is held while the driver reads the table.
  cl_uint seen_flag_ = 0;
  bool awaits_launches_ = false;
  struct Reported {
    FaultRecord access;
    std::uint64_t repeats = 0;
  };
  std::map<size_t, Reported> reported_;  ///< By entry.
};

}  // namespace clsan::twins
