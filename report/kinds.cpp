#include "report/kinds.h"

#include <algorithm>
#include <array>

namespace clsan::report {
namespace {

constexpr auto kKinds = std::to_array<KindInfo>({
    {Kind::oob_write, "oob-write", "out-of-bounds write"},
    {Kind::oob_read, "oob-read", "out-of-bounds read"},
    {Kind::readonly_write, "readonly-write", "write to a read-only buffer"},
    {Kind::writeonly_read, "writeonly-read", "read from a write-only buffer"},
    {Kind::misaligned_access, "misaligned-access", "misaligned access"},
    {Kind::device_fault, "device-fault", "device fault"},
    {Kind::arg_size, "arg-size", "argument of the wrong size"},
    {Kind::arg_kind, "arg-kind", "argument of the wrong sort"},
    {Kind::arg_unset, "arg-unset", "argument never set"},
    {Kind::arg_declaration, "arg-declaration", "forbidden parameter"},
    {Kind::address_space_cast, "address-space-cast", "cast into another address space"},
    {Kind::element_size, "element-size", "mismatched element size"},
    {Kind::data_type, "data-type", "data of another type"},
    {Kind::launch_config, "launch-config", "invalid launch configuration"},
    {Kind::transfer_bounds, "transfer-bounds", "out-of-bounds transfer"},
    {Kind::map_overflow, "map-overflow", "write outside a mapped region"},
    {Kind::use_while_mapped, "use-while-mapped", "use of mapped memory"},
    {Kind::missing_flush, "missing-flush", "missing flush"},
    {Kind::api_error, "api-error", "failed call"},
    {Kind::use_after_release, "use-after-release", "use after release"},
    {Kind::invalid_free, "invalid-free", "invalid free"},
    {Kind::leak, "leak", "object never released"},
    {Kind::missing_dependency, "missing-dependency", "missing dependency"},
    {Kind::data_race, "data-race", "data race"},
    {Kind::uninit_read, "uninit-read", "read of uninitialised memory"},
    {Kind::barrier_divergence, "barrier-divergence", "barrier divergence"},
    {Kind::hang, "hang", "hang"},
    {Kind::divide_by_zero, "divide-by-zero", "integer division by zero"},
    {Kind::finite_math, "finite-math", "test that fast math may remove"},
    {Kind::nan_origin, "nan-origin", "NaN or infinity"},
    {Kind::mismatch, "mismatch", "different results"},
});

// A kind that lacks its row must not cost the user the finding.
constexpr KindInfo kUnknown{Kind{}, "unknown", "fault"};

}  // namespace

std::span<const KindInfo> all_kinds() { return kKinds; }

const KindInfo& describe(Kind kind) {
  const auto* row = std::ranges::find(kKinds, kind, &KindInfo::kind);
  return row == kKinds.end() ? kUnknown : *row;
}

std::string_view name(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

}  // namespace clsan::report
