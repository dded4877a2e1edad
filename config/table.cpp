#include "config/table.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "config/values.h"
#include "support/text.h"

namespace clsan::config {
namespace {

template <auto kField, typename Value>
constexpr Option row(std::string_view key, std::string_view help) {
  return {.key = key,
          .placeholder = Value::kPlaceholder,
          .help = help,
          .is_switch = std::is_same_v<Value, values::Switch>,
          .read = [](Options& options, std::string_view text) { options.*kField = Value::parse(text); },
          .write = [](const Options& options) { return Value::format(options.*kField); }};
}

constexpr std::array kTable{
    row<&Options::mode, values::ModeName>(
        "mode",
        "How closely to look: fast runs the program's own kernels, precise runs twins that check every access, and "
        "deep adds races, uninitialised reads and barrier faults."),
    row<&Options::log_file, values::PathPattern>("log-file", "Write reports to this file instead of standard error."),
    row<&Options::json, values::PathPattern>("json", "Also write every record to this file, as JSON Lines."),
    row<&Options::error_exitcode, values::ExitStatus>(
        "error-exitcode", "The exit status that replaces 0 after an error. 0 leaves the status alone."),
    row<&Options::redzone, values::RedZoneSize>(
        "redzone",
        "Bytes of red zone on each side of a buffer, up to 64M; K and M are accepted. It is rounded up to at least "
        "4096 and to the device's alignment. 0 turns red zones off."),
    row<&Options::stand_ins, values::Switch>(
        "stand-ins",
        "Give red zones to sub-buffers and CL_MEM_USE_HOST_PTR buffers by running launches on padded copies."),
    row<&Options::leaks, values::Switch>("leaks", "Warn at exit about objects that were never released."),
    row<&Options::handle_signals, values::Switch>(
        "handle-signals",
        "When an interrupt or a crash on the host kills the program, explain it and write the summary."),
    row<&Options::kernels, values::Globs>(
        "kernels", "Check only the kernels whose names match one of these globs, as in blur_*,sum."),
    row<&Options::exclude_kernels, values::Globs>("exclude-kernels",
                                                  "Run the kernels whose names match one of these globs unchecked."),
    row<&Options::suppressions, values::PathPattern>(
        "suppressions", "Count the findings that match a rule in this file instead of reporting them."),
    row<&Options::write_suppressions, values::PathPattern>(
        "write-suppressions", "Add a rule to this file for each finding that is reported."),
    row<&Options::halt_on_error, values::Switch>(
        "halt-on-error", "Wait for each launch, and abort the program inside the call that caused the first error."),
    row<&Options::watchdog_ms, values::Milliseconds>(
        "watchdog", "Report a launch that has run for longer than this, such as 30 or 0.5. 0 turns the watchdog off."),
    row<&Options::strict, values::Switch>("strict",
                                          "Fail the run on warnings too, when a kernel has no twin, and when the clsan "
                                          "command finds that the layer never loaded."),
    row<&Options::cache_dir, values::PathPattern>(
        "cache-dir", "Keep the cache in this folder instead of $XDG_CACHE_HOME/clsan or ~/.cache/clsan."),
    row<&Options::cache_size, values::CacheSize>(
        "cache-size", "The most that the cache may hold; K, M and G are accepted. 0 turns the cache off."),
    row<&Options::compiler_timeout, values::Seconds>(
        "compiler-timeout", "Give up the analysis of a program's source after this many seconds."),
    row<&Options::build_timeout, values::Seconds>(
        "build-timeout",
        "Check a program's kernels as in fast mode if its twins take more seconds than this to build."),
    row<&Options::builders, values::Processes>(
        "builders", "On NVIDIA, build twins in up to this many other processes, each of which takes GPU memory."),
    row<&Options::early_proofs, values::Switch>(
        "early-proofs", "On a GPU, try proofs from a kernel's first launch on, so that it may never need a twin."),
    row<&Options::wait_for_twins, values::Switch>(
        "wait-for-twins", "Wait for a kernel's faster twin, so that it takes over at the same launch in every run."),
    row<&Options::lean_twins, values::Switch>(
        "lean-twins", "On a GPU, move a busy kernel to a much faster twin whose first report may lack details."),
    row<&Options::perform_bad_accesses, values::Switch>(
        "perform-bad-accesses", "Let twins perform the bad accesses that they report, instead of dropping them."),
    row<&Options::keep_twins, values::PathPattern>(
        "keep-twins", "Save each twin's source in this folder, and the driver's log if it does not build."),
    row<&Options::save_sources, values::PathPattern>(
        "save-sources", "Save in this folder the kernel source that reports quote, so that an editor can open it."),
    row<&Options::mark_driver, values::Switch>(
        "mark-driver",
        "Add a mark to the driver's version, so that the program does not reuse binaries from bare runs."),
    row<&Options::races, values::Switch>("races", "In deep mode, look for data races."),
    row<&Options::uninit_reads, values::Switch>("uninit-reads", "Look for uses of uninitialised memory."),
    row<&Options::uninit_readback, values::Switch>(
        "uninit-readback", "In deep mode, warn where the host reads back bytes that nothing has written."),
    row<&Options::fill_new_memory, values::Switch>(
        "fill-new-memory", "Fill new buffers and SVM with bytes that read as NaN or as a huge integer."),
    row<&Options::barriers, values::Switch>(
        "barriers", "In deep mode, look for barriers and async copies that a work-group does not reach together."),
    row<&Options::trust_repeats, values::Switch>(
        "trust-repeats", "In deep mode, check a launch as in precise mode if it can only repeat a clean one."),
    row<&Options::dependencies, values::Switch>(
        "dependencies", "Look for commands that use the same memory with nothing to order them."),
    row<&Options::nan, values::Switch>(
        "nan", "In precise and deep mode, find the operation that made each NaN or infinity that a kernel stores."),
    row<&Options::capture, values::PathPattern>(
        "capture", "Save each launch that has a finding in a subfolder of this folder, for clsan replay."),
    row<&Options::capture_launches, values::Launches>(
        "capture-launches",
        "With capture, also save these launches, by kernel and number, as in blur@12,sum_*@100-110,scan."),
    row<&Options::capture_window, values::Count>(
        "capture-window",
        "With capture, copy the inputs of this many first launches of each kernel in case of a finding."),
    row<&Options::capture_limit, values::CacheSize>(
        "capture-limit",
        "The most bytes of launches' inputs that a process holds in memory, and the most that it saves."),
    row<&Options::compare_with, values::Reference>(
        "compare-with",
        "Run each kernel's first launches again on a reference, and warn if the results differ. It is unoptimised, or "
        "part of the name of a device or its platform."),
    row<&Options::compare_launches, values::Count>("compare-launches",
                                                   "How many first launches of each kernel compare-with compares."),
    row<&Options::compare_tolerance, values::Count>(
        "compare-tolerance",
        "By how many units in the last place floating-point results may differ. 0 allows no difference in rounding."),
    row<&Options::compare_timeout, values::Seconds>(
        "compare-timeout", "Give up a comparison if one of its runs takes more seconds than this."),
};

}  // namespace

std::span<const Option> table() { return kTable; }

const Option& find_option(std::string_view key) {
  const auto* found = std::ranges::find(kTable, key, &Option::key);
  if (found != kTable.end()) return *found;
  std::array<std::string_view, kTable.size()> keys;
  std::ranges::transform(kTable, keys.begin(), &Option::key);
  throw Error("unknown option " + quote(key) + "; the nearest is " + quote(nearest(key, keys)));
}

void set(Options& options, const Option& option, std::string_view value) {
  try {
    option.read(options, value);
  } catch (const Error& error) {
    throw Error("bad value " + quote(value) + " for option " + quote(option.key) + ": " + error.what());
  }
}

void check_combination(const Options& options) {
  if (options.capture.empty() && !options.capture_launches.empty())
    throw Error("option 'capture-launches' needs 'capture', which names the folder");
}

}  // namespace clsan::config
