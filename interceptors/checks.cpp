// The checks that listen to commands and objects. They are called in this order, and one that is off is not called.

#include "config/current.h"
#include "interceptors/install.h"
#include "shadow/check.h"

namespace clsan {

// Each is defined in its check's file, under checks/.
using CheckMaker = std::unique_ptr<shadow::Check>();
// clang-format off
namespace api { CheckMaker make_transfer_check, make_pooled_transfer_check, make_freed_argument_check; }
namespace dependencies { CheckMaker make_check, make_flush_check; }
namespace host_arrays { CheckMaker make_check; }
namespace host_data { CheckMaker make_check, make_new_memory_check; }
namespace redzones { CheckMaker make_map_check; }
namespace source { CheckMaker make_check; }
namespace twins { CheckMaker make_init_bits_check, make_readback_check, make_version_check, make_write_history_check; }
// clang-format on

}  // namespace clsan

namespace clsan::interceptors {
namespace {

using config::Options;

bool follows_writes(const Options& options) { return options.mode == config::Mode::deep && options.uninit_reads; }

/// A replay in deep mode needs to know of the writes, whatever the mode was.
bool captures_writes(const Options& options) {
  return follows_writes(options) || !options.capture.empty() || !options.compare_with.empty();
}

struct Row {
  CheckMaker* make;
  bool (*is_on)(const Options&) = [](const Options&) { return true; };
};

constexpr auto kChecks = std::to_array<Row>({
    // It comes first, so that the others see only regions that lie inside their memory.
    {api::make_transfer_check},
    {api::make_pooled_transfer_check},
    {api::make_freed_argument_check},
    {host_arrays::make_check},
    {redzones::make_map_check},
    // The option `dependencies` leaves it its other job, which is to find uses of mapped memory.
    {dependencies::make_check},
    {dependencies::make_flush_check},
    {source::make_check},
    // It comes after the source check, which reads the samples that this closes.
    {host_data::make_check},
    {host_data::make_new_memory_check, [](const Options& options) { return options.fill_new_memory; }},
    {twins::make_init_bits_check, captures_writes},
    {twins::make_readback_check, follows_writes},
    {twins::make_version_check,
     [](const Options& options) { return options.mode == config::Mode::deep && options.trust_repeats; }},
    {twins::make_write_history_check,
     [](const Options& options) { return options.mode != config::Mode::fast && options.nan; }},
});

}  // namespace

void install_checks() {
  // A loader may attach the layer again after it has let it go.
  if (!shadow::checks().empty()) return;
  for (const Row& row : kChecks) {
    if (row.is_on(config::current())) shadow::checks().add(row.make());
  }
}

}  // namespace clsan::interceptors
