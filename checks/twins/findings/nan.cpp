// A record is about a store. Its site is where the value came from, which is an operation or a load, and its other site
// is the store.

#include "checks/twins/findings/nan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"
#include "checks/twins/findings/values.h"
#include "checks/twins/write_history.h"
#include "device/abi/floats.h"
#include "shadow/describe.h"

namespace clsan::twins {
namespace {

bool was_made(const FaultRecord& store) { return abi::clsan_was_made(store.source); }

/// As when a lean twin has not looked at the operation.
bool has_no_origin(const FaultRecord& store) { return store.other_site == store.site_index; }

/// Null unless the value was loaded from an argument, or was one.
const shadow::Argument* source_argument(const FaultRecord& store) {
  return store.source < abi::CLSAN_FIRST_DECLARED ? &store.launch->arguments->list.at(store.source) : nullptr;
}

/// From the start of the memory that it was loaded from.
std::optional<std::int64_t> source_offset(const FaultRecord& store) {
  return store.is_noted ? std::nullopt : std::optional{static_cast<std::int64_t>(store.operands[0])};
}

double half_value(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : NAN;
  return bits & 0x8000 ? -size : size;
}

std::string spell_operand(std::uint64_t bits, const std::string& type) {
  using Class = shadow::Number::Class;
  const shadow::Number number = shadow::Number::named(type).value();
  const size_t spare = 64 - 8 * number.lane_size;
  if (number.of == Class::unsigned_integer) return std::to_string(bits);
  if (number.of == Class::signed_integer) return std::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
  if (number.lane_size == sizeof(double)) return fmt::format("{}", std::bit_cast<double>(bits));
  if (number.lane_size == sizeof(float)) return fmt::format("{}", std::bit_cast<float>(static_cast<cl_uint>(bits)));
  return fmt::format("{:.5g}", half_value(bits));
}

/// Such as "sqrt(-41)".
std::string spell_operation(const FaultRecord& store) {
  const compiler::Site& site = store.site();
  std::array<std::string, 3> operands;
  for (size_t index = 0; index < site.operand_types.size(); ++index)
    operands.at(index) = spell_operand(store.operands.at(index), site.operand_types[index]);
  return fmt::format(fmt::runtime(site.operation), operands[0], operands[1], operands[2]);
}

/// Completes "Work-item (1,0,0) ...", as the next one does.
void explain_operation(const FaultRecord& store, report::Finding& finding) {
  const bool is_nan = abi::clsan_made_class_of(store.source) == abi::CLSAN_NOT_A_NUMBER;
  const std::uint32_t lane = abi::clsan_made_lane_of(store.source);
  finding.message += fmt::format("made {} from {}{}", is_nan ? "a NaN" : "an infinity", spell_operation(store),
                                 lane == 0 ? "" : fmt::format(" in lane {}", lane));
  finding.hint =
      is_nan ? "the operation has no value for these operands. Clamp or test them first."
             : "the result is too large for its type. Test for a zero, scale the operands, or use a wider type.";
}

void explain_load(const FaultRecord& store, report::Finding& finding) {
  const shadow::Launch& launch = *store.launch;
  const std::string label = shadow::argument_label(*launch.signature, store.source);
  const char* value = store.is_noted ? "a NaN or an infinity" : "a NaN";
  const report::Finding about = shadow::about_argument(finding.kind, *launch.signature, store.source);
  finding.arg_index = about.arg_index;
  finding.arg_name = about.arg_name;
  finding.hint = "this kernel only passes it on. Look at what supplied it.";
  const shadow::Memory* memory = source_argument(store)->memory();
  if (!memory) {
    finding.message += fmt::format("got {} from {}", value, label);
    return;
  }
  finding.offset = source_offset(store);
  finding.message += fmt::format("loaded {} from {}{}", value,
                                 finding.offset ? fmt::format("byte {} of ", *finding.offset) : "", label);
  const NanTrace trace = trace_nan(*memory, finding.offset, launch.number);
  finding.details.insert(finding.details.begin(), trace.explanation);
  finding.stacks.insert(finding.stacks.end(), trace.stacks.begin(), trace.stacks.end());
}

}  // namespace

report::Finding nan_origin(const FaultRecord& store) {
  FaultRecord nameless = store;
  nameless.object = abi::CLSAN_NULL_OBJECT;
  report::Finding finding = about_value(report::Kind::nan_origin, nameless, "stores");
  const AccessObject target{store};
  const std::string where = target.is_null ? "" : " in " + target.label;
  const char* stored = store.fault == abi::CLSAN_STORED_NAN ? "a NaN" : "an infinity";
  finding.message = fmt::format("Work-item ({}) ", fmt::join(store.work_item, ","));
  if (has_no_origin(store)) {
    finding.message += fmt::format("stored {}{}.", stored, where);
    finding.hint = "a sum or a product has probably overflowed. With --lean-twins=0 the report names it.";
  } else {
    was_made(store) ? explain_operation(store, finding) : explain_load(store, finding);
    const compiler::Position& at = store.other()->position;
    finding.message += fmt::format(", and then stored {}{} on line {}.", stored, where, at.line);
    if (at.line != store.site().position.line) place_other_at(finding, at);
  }
  // One origin is one finding, however many stores it reaches.
  finding.variant = store.is_noted ? "guess" : "";
  if (store.is_noted) {
    finding.details.emplace_back(
        "That launch ran a lean twin, which keeps only a work-item's latest origin and skips most sums and products.");
  }
  return finding;
}

void remember_if_nan(const FaultRecord& store) {
  const shadow::Memory* memory = store.allocation() ? nullptr : AccessObject{store}.memory;
  if (memory && store.fault == abi::CLSAN_STORED_NAN)
    remember_stored_nan(*memory, *store.launch, store.other()->position.line);
}

bool is_known_non_finite(const FaultRecord& store, std::span<const FaultRecord> all) {
  if (has_no_origin(store)) {
    // Another work-item may have passed it on through local memory.
    return std::ranges::any_of(all, [&](const FaultRecord& cause) {
      return cause.launch == store.launch && cause.is_non_finite_store() && !has_no_origin(cause);
    });
  }
  if (was_made(store)) return false;
  const shadow::Argument* argument = source_argument(store);
  if (!argument || argument->kind == shadow::Argument::Kind::local || store.fault != abi::CLSAN_STORED_NAN) return true;
  if (!argument->memory()) return false;
  // A kernel that works in place meets its own NaNs again.
  const bool made_one = std::ranges::any_of(all, [&](const FaultRecord& cause) {
    return cause.launch == store.launch && cause.fault == abi::CLSAN_STORED_NAN && was_made(cause) &&
           cause.object == store.source && *cause.other_site < store.site_index;
  });
  return made_one || trace_nan(*argument->memory(), source_offset(store), store.launch->number).stored_by ==
                         store.launch->signature;
}

}  // namespace clsan::twins
