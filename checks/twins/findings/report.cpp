#include "checks/twins/findings/report.h"

#include "checks/twins/findings/aliases.h"
#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/lockstep.h"
#include "checks/twins/findings/nan.h"
#include "checks/twins/findings/object.h"
#include "checks/twins/findings/secondary.h"
#include "checks/twins/findings/values.h"
#include "checks/twins/shadow_memory/init_bits.h"
#include "checks/twins/standing.h"
#include "report/reporter.h"

namespace clsan::twins {
namespace {

/// A write that leaves a view, and is performed, may have initialised the bytes that a later kernel reads.
void drop_reads_of_missed_writes(std::vector<FaultRecord>& records) {
  for (const FaultRecord& record : records) {
    const shadow::Launch& launch = *record.launch;
    if (!launch.twin->is_deep || !launch.performs_bad_accesses) continue;
    if (record.fault != abi::CLSAN_OUTSIDE || !record.site().writes) continue;
    if (const AccessObject object{record}; object.range) note_missed_write(*object.memory);
  }
  std::erase_if(records, [](const FaultRecord& record) {
    const shadow::Memory* memory = record.is_uninit() ? AccessObject{record}.memory : nullptr;
    return memory && has_missed_writes(*memory);
  });
}

}  // namespace

void report_faults(std::vector<FaultRecord> records) {
  drop_reads_of_missed_writes(records);
  for (FaultRecord& record : records) {
    if (record.is_race()) attribute_to_writer(record);
  }
  // Entries lie in the log by their hashes, which would make the order of reports a matter of chance.
  std::ranges::stable_sort(records, {}, [](const FaultRecord& record) {
    const compiler::Position& at = record.site().position;
    return std::tuple{record.launch->number, at.line, at.column, record.site_index, record.object, record.fault};
  });
  const shadow::Launch* last_in_lockstep = nullptr;
  for (const FaultRecord& record : records) {
    Standing& standing = Standing::of(*record.launch->signature);
    if (record.fault == abi::CLSAN_MANY_EPOCHS) {
      standing.has_many_barriers = true;
      continue;
    }
    (ends_when_warps_are_trusted(record, records) ? standing.relies_on_warps : standing.has_faulted) = true;
    if (record.is_non_finite_store()) {
      remember_if_nan(record);
      if (is_known_non_finite(record, records)) continue;
    }
    if (may_follow_from_bad_read(record, records)) continue;
    if (record.fault == abi::CLSAN_OUT_OF_EPOCHS) {
      report::gap(report::Gap::out_of_epochs, {.kernel = record.launch->signature->name});
    } else if (relies_on_lockstep(record, records)) {
      if (std::exchange(last_in_lockstep, record.launch.get()) == record.launch.get()) continue;
      const report::Finding finding = lockstep(*record.launch, records);
      for (std::uint64_t seen = 0; seen < record.occurrences; ++seen) report::submit(finding);
    } else if (!record.launch->twin->is_deep || !is_secondary(record, records)) {
      const report::Finding finding = decoder_of(record.fault).describe(record);
      for (std::uint64_t seen = 0; seen < record.occurrences; ++seen) report::submit(finding);
    }
  }
}

}  // namespace clsan::twins
