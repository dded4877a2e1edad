#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>

#include "checks/twins/findings/record.h"
#include "config/options.h"
#include "driver/device.h"
#include "report/finding.h"

/// The checks inside kernels, as the host knows them: which passes to ask for, and which file turns each fault code
/// into a finding. A decoder has the name of its pass and of its device code.
namespace clsan::twins {

report::Finding bad_access(const FaultRecord& access);          // bounds.cpp
report::Finding data_race(const FaultRecord& access);           // races.cpp
report::Finding copy_in_flight(const FaultRecord& access);      // events.cpp
report::Finding uninit_read(const FaultRecord& access);         // uninit.cpp
report::Finding barrier_divergence(const FaultRecord& access);  // barriers.cpp
report::Finding division_by_zero(const FaultRecord& division);  // division.cpp
report::Finding finite_math(const FaultRecord& test);           // finite_math.cpp
report::Finding nan_origin(const FaultRecord& store);           // nan.cpp

/// The places, work-items and message of a race, without its severity, details and hint.
report::Finding race_between_sites(const FaultRecord& found);

/// How the device packed the words of an entry. device/abi/faults.h has the diagrams.
enum class Packing : std::uint8_t {
  access,  ///< An offset or a pixel, and a global id.
  cell,    ///< An offset and two ids of shadow memory, of which the other counts only with a site.
  group,   ///< Two ids of shadow memory, in one group.
  origin,  ///< Operands and a global id, as device/abi/floats.h describes.
};

struct Decoder {
  abi::clsan_Fault fault;
  Packing packing;
  report::Finding (*describe)(const FaultRecord&);  ///< Null for what is no fault.
};

inline constexpr auto kDecoders = std::to_array<Decoder>({
    {abi::CLSAN_OUTSIDE, Packing::access, bad_access},
    {abi::CLSAN_MISALIGNED, Packing::access, bad_access},
    {abi::CLSAN_FORBIDDEN, Packing::access, bad_access},
    {abi::CLSAN_RACE_OF_GROUPS, Packing::cell, data_race},
    {abi::CLSAN_RACE_IN_GROUP, Packing::cell, data_race},
    {abi::CLSAN_RACE_IN_WARP, Packing::cell, data_race},
    {abi::CLSAN_NOTED_RACE, Packing::cell, data_race},
    {abi::CLSAN_UNFENCED, Packing::cell, data_race},
    {abi::CLSAN_EQUAL_WRITES, Packing::cell, data_race},
    {abi::CLSAN_NOTED_WRITES, Packing::cell, data_race},
    {abi::CLSAN_NOTED_UNFENCED, Packing::cell, data_race},
    {abi::CLSAN_NOTED_IN_WARP, Packing::cell, data_race},
    {abi::CLSAN_COPY_IN_FLIGHT, Packing::cell, copy_in_flight},
    {abi::CLSAN_UNINIT, Packing::cell, uninit_read},
    {abi::CLSAN_PARTLY_UNINIT, Packing::cell, uninit_read},
    {abi::CLSAN_DIVERGED, Packing::group, barrier_divergence},
    {abi::CLSAN_COPY_DIFFERS, Packing::group, barrier_divergence},
    {abi::CLSAN_COPY_UNAWAITED, Packing::group, barrier_divergence},
    {abi::CLSAN_NO_SUCH_COPY, Packing::group, barrier_divergence},
    {abi::CLSAN_OUT_OF_EPOCHS, Packing::group, nullptr},
    {abi::CLSAN_MANY_EPOCHS, Packing::group, nullptr},
    {abi::CLSAN_MISLED, Packing::group, barrier_divergence},
    {abi::CLSAN_ZERO_DIVISOR, Packing::access, division_by_zero},
    {abi::CLSAN_TESTED_NAN, Packing::access, finite_math},
    {abi::CLSAN_TESTED_INFINITY, Packing::access, finite_math},
    {abi::CLSAN_STORED_NAN, Packing::origin, nan_origin},
    {abi::CLSAN_STORED_INFINITY, Packing::origin, nan_origin},
});
static_assert(std::ranges::all_of(kDecoders, [](const Decoder& row) { return +row.fault < abi::CLSAN_FAULTS; }),
              "raise CLSAN_FAULTS, or a fault is read back as another one at another site");

/// The passes that a twin has only on request.
inline std::set<std::string> passes_for(const config::Options& options, const Device& device, bool is_deep) {
  std::set<std::string> passes;
  if (is_deep) passes = {compiler::kRacesPass, compiler::kUninitPass};
  if (is_deep && options.barriers) passes.insert(compiler::kBarriersPass);
  if (options.nan) passes.insert(compiler::kNanPass);
  if (device.is_cpu && device.quirks.barriers_need_own_blocks) passes.insert(compiler::kPoclBarrierBlocksPass);
  return passes;
}

/// Throws for a code that no twin writes, which a kernel's stray write may have put in the log.
inline const Decoder& decoder_of(std::uint32_t fault) {
  const auto* found = std::ranges::find(kDecoders, fault, [](const Decoder& row) { return std::uint32_t{row.fault}; });
  if (found == kDecoders.end()) throw std::runtime_error{"a twin's log is damaged"};
  return *found;
}

}  // namespace clsan::twins
