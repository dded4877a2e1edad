#include "report/gaps.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <array>

namespace clsan::report {
namespace {

constexpr bool kFails = true;
constexpr bool kPasses = false;

constexpr auto kGaps = std::to_array<GapInfo>({
    {Gap::no_twin, "no-twin", kFails, "It has no twin and is checked as in fast mode: {}."},
    {Gap::no_deep_twin, "no-deep-twin", kFails, "It has no deep twin and is checked as in precise mode: {}."},
    {Gap::too_many_work_items, "too-many-work-items", kFails,
     "A launch has too many work-items to tell apart, and is checked as in precise mode."},
    {Gap::unseen_launch, "unseen-launch", kFails,
     "Some launches were not checked: their kernel or queue was created unseen."},
    {Gap::unfinished_launch, "unfinished-launch", kFails,
     "Some launches had not finished when the program ended, so they were not fully checked."},
    {Gap::command_buffer, "command-buffer", kFails, "A command buffer runs unchecked: {}."},
    {Gap::uncounted_command_buffer, "uncounted-command-buffer", kFails,
     "Commands in a command buffer are neither checked nor counted, as clsan does not know the driver's version of "
     "cl_khr_command_buffer."},
    {Gap::split_state, "split-state", kFails,
     "Kernel {} is used through an extension, where it has another copy of the program-scope variables than the twins "
     "that ran before. Its results may be wrong; use --mode=fast."},
    {Gap::state_holder_refused, "state-holder-refused", kPasses,
     "A launch of {} failed in the twin that holds its program-scope variables: {}. If it succeeds without clsan, use "
     "--mode=fast."},
    {Gap::excluded_with_state, "excluded-with-state", kPasses,
     "The excluded kernel {} runs its twin, unreported, as it shares program-scope variables with one that is "
     "checked."},
    {Gap::all_excluded, "all-excluded", kPasses,
     "Every launch was excluded. Check the globs in kernels and exclude-kernels."},
    {Gap::halt_timed_out, "halt-timed-out", kPasses,
     "halt-on-error stopped waiting for a launch after 10 s. An error in it stops the program at a later call."},
    {Gap::unknown_origins, "unknown-origins", kPasses,
     "Pointers that it reads from memory or makes from numbers are checked only when they point into its arguments, "
     "its variables, SVM or USM. Accesses by inline assembly or by unknown built-ins are not checked."},
    {Gap::unknown_pointer, "unknown-pointer", kPasses,
     "Accesses through pointers to memory that is neither SVM nor USM are not checked."},
    {Gap::table_full, "table-full", kPasses,
     "A context has more than {} SVM and USM allocations, and stored pointers into the rest are not checked."},
    {Gap::log_unread, "log-unread", kFails,
     "The driver did not hand over what twins recorded, so some faults may be missing."},
    {Gap::log_full, "log-full", kPasses, "More than {} sites had faults, and the rest are not reported."},
    {Gap::no_shadow_memory, "no-shadow-memory", kPasses,
     "There is no room for the shadow memory of {}, so it is checked as in precise mode."},
    {Gap::out_of_epochs, "out-of-epochs", kPasses,
     "It passes more barriers than shadow memory can count, so later races inside a work-group go unseen."},
    {Gap::no_votes, "no-votes", kPasses,
     "Its control flow is too intricate to check before each barrier, or it came as SPIR-V, so a barrier that only "
     "some work-items reach may go unreported."},
    {Gap::unseen_kernel_writes, "unseen-kernel-writes", kPasses,
     "Its reads are not checked for uninitialised memory, as some of its writes may go unseen."},
    {Gap::no_init_bits, "no-init-bits", kPasses, "Reads of uninitialised memory are not looked for {}."},
    {Gap::unwritten_readback, "unwritten-readback", kPasses,
     "The host read back bytes of {} that nothing had written. If it uses them, --uninit-readback shows where."},
    {Gap::several_live_ranges, "several-live-ranges", kPasses,
     "An argument covers several live ranges of a pooled block, so accesses between them are not found."},
    {Gap::no_red_zones, "no-red-zones", kPasses, "Some {} have no red zones: {}."},
    {Gap::no_stand_in, "no-stand-in", kPasses,
     "Writes past sub-buffers and CL_MEM_USE_HOST_PTR buffers can go unseen when {}."},
    {Gap::indirect_access, "indirect-access", kPasses,
     "It may reach any USM allocation, but only the red zones of its arguments are scanned, as there are too many "
     "allocations or launches."},
    {Gap::several_devices, "several-devices", kPasses,
     "In a context of several devices, red zones are not scanned for read-only or split buffers."},
    {Gap::map_in_place, "map-in-place", kPasses,
     "The host's writes around a partial map go unseen when the device may use the mapped memory in place."},
    {Gap::excluded_writer, "excluded-writer", kPasses,
     "Writes outside a buffer are not reported while an excluded kernel may be writing to it too."},
    {Gap::scan_refused, "scan-refused", kFails,
     "clsan could not enqueue its own commands, so some launches' red zones were not scanned."},
    {Gap::source_not_analysed, "source-not-analysed", kPasses, "A program's source is not analysed: {}."},
    {Gap::parameters_differ, "parameters-differ", kPasses,
     "This kernel's parameters differ between its devices, so clsan leaves its source alone."},
    {Gap::source_differs, "source-differs", kPasses,
     "This kernel differs between its devices, so its launches are not compared with its source."},
    {Gap::driver_disagrees, "driver-disagrees", kPasses,
     "clsan reads this kernel's parameters differently from the driver, and leaves its source alone."},
    {Gap::no_parameter_types, "no-parameter-types", kPasses,
     "Nothing tells this kernel's parameter types, so its arguments are not checked."},
    {Gap::extension_function, "extension-function", kPasses, "The program called {}, which clsan does not know: {}."},
    {Gap::unseen_order, "unseen-order", kPasses,
     "Missing dependencies and uses of mapped memory are not looked for where commands may be ordered by events, "
     "queues or extension functions that clsan cannot see."},
    {Gap::second_loader, "second-loader", kPasses,
     "Calls through a second or an outdated ICD loader are not checked. To have one loader serve the whole process, "
     "put libOpenCL.so.1 in LD_PRELOAD."},
    {Gap::layer_not_loaded, "layer-not-loaded", kFails, "the layer never loaded, so nothing was checked.{}"},
    {Gap::own_work_failed, "own-work-failed", kPasses,
     "Some calls went unchecked because clsan's own work failed: {}."},
    {Gap::bad_call, "bad-call", kPasses, "{} was ignored: {}."},
    {Gap::picked, "captured", kPasses, "Launch {}, of kernel {}, is captured. To replay it: {}"},
    {Gap::not_captured, "not-captured", kPasses, "A launch was not captured: {}."},
    {Gap::capture_limit, "capture-limit", kPasses,
     "Some launches are left out, as their inputs would exceed --capture-limit={}."},
    {Gap::none_picked, "none-picked", kPasses,
     "No launch of this process matched --capture-launches={}. Numbers count the launches of all kernels."},
    {Gap::not_compared, "not-compared", kPasses, "A launch was not compared: {}."},
    {Gap::no_reference, "no-reference", kFails, "Nothing is compared: {}."},
    {Gap::leaks_not_listed, "leaks-not-listed", kPasses, "Leaks are not listed, as the program ended with status {}."},
    {Gap::stalled_queue, "stalled-queue", kPasses,
     "{} launches of {} had been unfinished for {} s when the program {}. If one of them hangs, --watchdog=SECONDS "
     "names it."},
    {Gap::failed_unexplained, "failed-unexplained", kPasses,
     "The program {}, and this mode found no cause. --mode=deep adds races, uninitialised reads and barrier faults; "
     "--nan adds where a NaN or an infinity began."},
    {Gap::too_many_reports, "too-many-reports", kPasses,
     "Only the first {} distinct errors, warnings and notes are listed."},
    {Gap::rules_not_written, "rules-not-written", kPasses, "Some rules are missing: {}."},
    {Gap::cache_unwritable, "cache-unwritable", kPasses,
     "The cache{} cannot be written: {}. Set cache-dir to another folder, or cache-size to 0."},
    {Gap::twins_not_kept, "twins-not-kept", kPasses, "Twins cannot be kept in {}."},
    {Gap::sources_not_saved, "sources-not-saved", kPasses, "Kernel source cannot be saved in {}: {}."},
    {Gap::bad_ignore_comment, "bad-ignore-comment", kPasses,
     "The comment at {}:{} ignores {}, which is no kind of finding. Did you mean {}? A reason goes after ' -- '."},
    {Gap::no_process, "no-process", kFails, "The logs show no process that was checked."},
    {Gap::no_summary, "no-summary", kPasses,
     "{} ended without a summary, as when killed, so some launches and repeats are not counted."},
});

constexpr bool rows_follow_the_enum() {
  for (std::size_t row = 0; row < kGaps.size(); ++row) {
    if (static_cast<std::size_t>(kGaps.at(row).gap) != row) return false;
  }
  return true;
}
static_assert(rows_follow_the_enum());

}  // namespace

std::span<const GapInfo> all_gaps() { return kGaps; }

const GapInfo& describe(Gap gap) { return kGaps.at(static_cast<std::size_t>(gap)); }

Note note_for(Gap gap, const Occurrence& occurrence) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const std::string& value : occurrence.values) values.push_back(std::cref(value));
  const GapInfo& row = describe(gap);
  return {fmt::vformat(row.text, values), occurrence.kernel, std::string{row.id}};
}

}  // namespace clsan::report
