#pragma once

#include <memory>
#include <vector>

#include "checks/redzones/findings.h"
#include "checks/redzones/scanner.h"
#include "checks/redzones/targets.h"

namespace clsan::redzones {

/// Who is to blame if the next scan of some allocations finds their red zones changed.
///
/// Damage stays until it is scanned, so each allocation collects suspects: for each kernel and argument, the range of
/// launches that may have written it. A launch with a scan on either side is the only one.
///
///   fill(a)  copy(a, b)  fill(a)  scale(a)  |scan a: fill or scale; b: copy|  scale(a)  |scan a: scale|
///
/// Writers of one allocation that nothing orders, as in two queues, know of each other, and a report names them all.
class Writers {
 public:
  /// The queue that a launch is in. Its address only tells queues apart.
  struct Origin {
    const void* queue;
    bool out_of_order;
    bool is_excluded;  ///< The launch's kernel is. Such kernels share no scan with the others.
  };

  /// For memory near which only the host can have written. It is blamed on the current call.
  static Writers of_host(const std::vector<std::shared_ptr<shadow::Memory>>& memories);
  /// Whether the host may have written near the memory with no call, and no kernel has since its last scan.
  static bool is_only_written_by_host(const shadow::Memory& memory);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool include(const shadow::Allocation& allocation) const { return find(allocation) != nullptr; }
  /// Whether the program has released some of the memory.
  [[nodiscard]] bool include_released() const;
  /// Whether the host may write near some of the memory once it has waited, with no further call.
  [[nodiscard]] bool are_open_to_host() const { return are_open_to_host_; }
  /// Whether some of the memory has a writer that nothing orders with these.
  [[nodiscard]] bool have_concurrent() const;
  /// Whether these have to be scanned before a launch with these targets can be added, as their only suspect or not.
  [[nodiscard]] bool must_precede(const std::vector<Target>& targets, bool is_excluded, bool is_alone) const;
  /// Returns whether the launch shares the blame for one of its targets.
  bool add(const std::shared_ptr<const shadow::Launch>& launch, const std::vector<Target>& targets,
           const Origin& origin);

  /// What to give the scanner.
  [[nodiscard]] const std::vector<shadow::Allocation*>& allocations() const { return allocations_; }
  /// Tells that what the program enqueues from now on comes after the scan of these.
  void seal() const;
  [[nodiscard]] bool are_sealed() const;

  /// Adds what the finished scan of allocations() found. `collection` numbers the results that are being gathered.
  void read(const Scan& scan, std::uint64_t collection, std::vector<Corruption>& found) const;
  /// The same without a scan, in a context on the host.
  void inspect(std::uint64_t collection, std::vector<Corruption>& found) const;
  /// That, and repairs the zones. All the launches must have finished.
  void repair(std::uint64_t collection, std::vector<Corruption>& found) const;

  struct Writer;

 private:
  struct Entry {
    std::shared_ptr<shadow::Allocation> allocation;
    std::shared_ptr<Writer> writer;
    bool is_excluded = false;
  };

  [[nodiscard]] const Entry* find(const shadow::Allocation& allocation) const;
  const Entry& append(Entry entry);
  static void judge(const Entry& entry, const shadow::ZoneChanges& changes, std::uint64_t collection,
                    std::vector<Corruption>& found);

  std::vector<Entry> entries_;
  std::vector<shadow::Allocation*> allocations_;  ///< Those of the entries.
  bool are_open_to_host_ = false;
};

}  // namespace clsan::redzones
