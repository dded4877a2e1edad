#pragma once

#include <memory>
#include <vector>

#include "checks/redzones/findings.h"
#include "checks/redzones/scanner.h"
#include "checks/redzones/targets.h"

namespace clsan::redzones {

/// Who is to blame if the next scan of some allocations finds their red zones changed.
///
/// Each allocation has one writer here: a range of launches of one kernel, through the same arguments, or the host.
/// Before another may write, the zones have to be scanned, which keeps the blame exact without a scan for each launch:
///
///   fill(a)  fill(a)  copy(a, b)  |scan a, b|  scale(a)
///
/// Writers of one allocation that nothing orders, as in two queues, know of each other, and a report names them all.
class Writers {
 public:
  /// The queue that a launch is in. Its address only tells queues apart.
  struct Origin {
    const void* queue;
    bool out_of_order;
    bool is_excluded;  ///< The launch's kernel is. Such kernels need not be told apart.
  };

  /// For memory near which only the host can have written. It is blamed on the current call.
  static Writers of_host(const std::shared_ptr<shadow::Memory>& memory);
  /// Whether the host may have written near the target with no call, and no kernel has since its last scan.
  static bool is_only_written_by_host(const Target& target);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool include(const shadow::Allocation& allocation) const { return find(allocation) != nullptr; }
  /// Whether these have to be scanned before a launch of the kernel with these targets can be added.
  [[nodiscard]] bool must_precede(const shadow::Signature& kernel, const std::vector<Target>& targets,
                                  bool is_excluded) const;
  void add(const std::shared_ptr<shadow::Launch>& launch, std::vector<Target> targets, const Origin& origin);

  /// What to give the scanner.
  [[nodiscard]] std::vector<shadow::Allocation*> allocations() const;
  /// Tells that what the program enqueues from now on comes after the scan of these.
  void seal() const;
  [[nodiscard]] bool are_sealed() const;

  /// Adds what the finished scan of allocations() found. `collection` numbers the results that are being gathered.
  void read(const Scan& scan, std::uint64_t collection, std::vector<Corruption>& found) const;
  /// The same without a scan, in a context on the host.
  void inspect(std::uint64_t collection, std::vector<Corruption>& found) const;

  struct Writer;

 private:
  struct Entry {
    std::shared_ptr<shadow::Allocation> allocation;
    std::shared_ptr<Writer> writer;
    bool is_excluded = false;
  };

  [[nodiscard]] const Entry* find(const shadow::Allocation& allocation) const;
  static void judge(const Entry& entry, const shadow::ZoneChanges& changes, std::uint64_t collection,
                    std::vector<Corruption>& found);

  std::vector<Entry> entries_;
};

}  // namespace clsan::redzones
