#include "checks/host_arrays/check.h"

#include <fmt/format.h>

#include "checks/host_arrays/copies.h"
#include "checks/host_arrays/heap.h"
#include "shadow/check.h"
#include "support/text.h"

/// Null unless the program runs with AddressSanitizer. It gives the first byte that may not be used, or null.
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __asan_region_is_poisoned(void* begin, size_t size);

namespace clsan::host_arrays {
namespace {

using shadow::Region;

constinit thread_local Extent stated_array{};

/// The bytes that a region of the host's memory names.
struct HostBytes {
  [[nodiscard]] bool has_gaps() const { return all.end - all.begin != box.region[0] * box.region[1] * box.region[2]; }
  [[nodiscard]] Extent last_row() const { return {all.end - box.region[0], all.end}; }

  std::uintptr_t pointer;
  shadow::Rectangle box;
  Extent all;
};

/// Nothing for a region that is empty or malformed, which is left to the driver.
std::optional<HostBytes> bytes_of(const Region& region) {
  if (!region.host || !region.counts_bytes() || region.box.is_empty()) return std::nullopt;
  const auto pointer = reinterpret_cast<std::uintptr_t>(region.host);
  const shadow::Rectangle box = region.box.with_pitches();
  const Extent all{pointer + box.begin(), pointer + box.end()};
  const bool overlaps =
      box.row_pitch < box.region[0] || (box.region[2] > 1 && box.slice_pitch < box.row_pitch * box.region[1]);
  if (overlaps || all.begin < pointer || all.end <= all.begin) return std::nullopt;
  return HostBytes{pointer, box, all};
}

/// A stack and a few system calls are lost in a large transfer, and a fault in a loop shows in its first rounds.
bool is_sampled(const HostBytes& bytes) {
  constexpr size_t kLarge = size_t{256} << 10;
  constexpr std::uint64_t kAllAtFirst = 1024;
  constexpr std::uint64_t kThenOneIn = 61;
  static constinit thread_local std::uint64_t transfers = 0;
  static constinit thread_local report::OncePerScope restart;
  if (restart.claim()) transfers = 0;
  const std::uint64_t number = transfers++;
  return bytes.all.end - bytes.all.begin >= kLarge || number < kAllAtFirst || number % kThenOneIn == 0;
}

std::optional<std::uintptr_t> first_poisoned(const HostBytes& bytes) {
  const auto search = [](std::uintptr_t begin, size_t size) {
    return reinterpret_cast<std::uintptr_t>(__asan_region_is_poisoned(reinterpret_cast<void*>(begin), size));
  };
  const auto& [origin, region, row_pitch, slice_pitch] = bytes.box;
  for (size_t slice = 0; slice < region[2]; ++slice) {
    for (size_t row = 0; row < region[1]; ++row) {
      if (const auto found = search(bytes.all.begin + slice * slice_pitch + row * row_pitch, region[0])) return found;
    }
  }
  return std::nullopt;
}

/// A pointer that is not the host's at all may be a device's, which some drivers take. Gaps between rows need no
/// memory.
std::optional<std::uintptr_t> end_of_mapping(const HostBytes& bytes) {
  const auto hole = first_unmapped(bytes.all);
  if (!hole || *hole == bytes.all.begin || (bytes.has_gaps() && !first_unmapped(bytes.last_row()))) return std::nullopt;
  return hole;
}

struct ArrayEnd {
  std::uintptr_t address;
  std::string_view evidence;  ///< Completes "..., and", and is followed by a number of bytes.
};

std::optional<ArrayEnd> early_end(const HostBytes& bytes, bool is_sampled) {
  if (__asan_region_is_poisoned) {
    // AddressSanitizer says the same of the first byte of any memory that it does not know.
    const auto poisoned = first_poisoned(bytes);
    if (poisoned && *poisoned != bytes.all.begin) return ArrayEnd{*poisoned, "AddressSanitizer allows only"};
  } else if (const auto block = overrun_heap_block({bytes.pointer, bytes.all.end}, is_sampled)) {
    // With an origin, the pointer itself may lie outside the array.
    if (block->begin == bytes.pointer || block->holds(bytes.all.begin))
      return ArrayEnd{block->end, "its heap block has at most"};
  }
  const bool may_leave_mapping = is_sampled && bytes.all.begin / page_size() != (bytes.all.end - 1) / page_size();
  const auto hole = may_leave_mapping ? end_of_mapping(bytes) : std::nullopt;
  return hole ? std::optional{ArrayEnd{*hole, "its mapping has only"}} : std::nullopt;
}

report::Finding short_array(const HostBytes& bytes, const ArrayEnd& end, bool writes) {
  const size_t needed = bytes.all.end - bytes.pointer;
  const size_t room = end.address - bytes.pointer;
  report::Finding finding{
      .kind = report::Kind::transfer_bounds,
      .message = fmt::format("{} {} a host array as far as {}, and {} {} from the pointer on.", shadow::Call::name(),
                             writes ? "writes" : "reads", counted(needed, "byte"), end.evidence, counted(room, "byte")),
      .hint = fmt::format(
          "allocate {} bytes, or transfer less. Check that both sizes use the same count and the same type.", needed),
      .buffer_size = room,
      .access_size = needed,
      .variant = "host"};
  if (bytes.box.region[1] * bytes.box.region[2] > 1) {
    finding.details.push_back(
        fmt::format("It takes {} of {}, with a row pitch of {} and a slice pitch of {}, from byte {} on.",
                    counted(bytes.box.region[1] * bytes.box.region[2], "row"), counted(bytes.box.region[0], "byte"),
                    bytes.box.row_pitch, bytes.box.slice_pitch, bytes.all.begin - bytes.pointer));
  }
  return finding;
}

/// Tells whether to refuse the call. A read of the neighbouring bytes harms nothing, so the program may go on with it.
bool check_host_bytes(const HostBytes& bytes, bool writes) {
  const bool sampled = is_sampled(bytes);
  if (const auto end = early_end(bytes, sampled)) {
    shadow::report_here(short_array(bytes, *end, writes));
    if (writes || end_of_mapping(bytes)) return true;
  } else if (bytes.pointer == stated_array.begin && bytes.all.end > stated_array.end) {
    // It may be a slice of a larger array, which only serves as a pointer.
    report::Finding finding = short_array(bytes, {stated_array.end, "the program's array has only"}, writes);
    finding.severity = report::Severity::warning;
    shadow::report_here(finding);
  }
  begin_copy(bytes.all, writes, sampled ? report::Stack::capture() : report::Stack{});
  return false;
}

/// The driver refuses any other before it touches the host's memory.
bool has_valid_device_side(const shadow::Command& command) {
  return std::ranges::all_of(command.effects, [](const shadow::Effect& effect) {
    const Region& region = effect.region;
    if (!region.memory) return region.host != nullptr;
    if (region.shape != Region::Shape::pixels) return region.counts_bytes();
    for (size_t d = 0; d < region.box.region.size(); ++d) {
      if (region.box.region.at(d) > region.memory->pixels.at(d)) return false;
    }
    return true;
  });
}

class HostArrayCheck final : public shadow::Check {
 public:
  [[nodiscard]] bool needs_routine_launches() const override { return false; }

  cl_int before(shadow::Command& command) override {
    if (command.type != shadow::CommandType::transfer || !has_valid_device_side(command)) return CL_SUCCESS;
    for (const auto& [region, access] : command.effects) {
      const auto bytes = bytes_of(region);
      if (bytes && check_host_bytes(*bytes, access == shadow::Effect::Access::write)) return CL_INVALID_VALUE;
    }
    return CL_SUCCESS;
  }

  void after(const shadow::Command& command, cl_int status) override {
    if (command.blocking || status != CL_SUCCESS) end_copies();
  }

  void host_saw(const shadow::Completion& completion) override {
    if (completion.state <= CL_RUNNING && !(completion.event && completion.event->is_user_event)) end_copies();
  }
};

}  // namespace

void set_array(const void* pointer, size_t size) {
  const auto begin = reinterpret_cast<std::uintptr_t>(pointer);
  stated_array = {begin, begin + std::min(size, ~begin)};
}

InitialContents::InitialContents(const shadow::Context* context, cl_mem_flags flags, const Region& bytes) noexcept {
  constexpr cl_mem_flags kCoreFlags = shadow::kKernelAccessFlags | shadow::kHostAccessFlags | shadow::kHostPointerFlags;
  // With an extension's flags, the pointer may lead to a description of the memory.
  if (!context || !(flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) || (flags & ~kCoreFlags)) return;
  const auto host = bytes_of(bytes);
  const auto fits = [&](const Device& device) { return bytes.box.end() <= device.max_allocation; };
  if (!host || std::ranges::none_of(context->devices, fits)) return;
  is_copied_ = true;
  report::attempt([&] { is_refused_ = check_host_bytes(*host, false); });
}

InitialContents::~InitialContents() {
  if (is_copied_) end_copies();
}

std::unique_ptr<shadow::Check> make_check() { return std::make_unique<HostArrayCheck>(); }

}  // namespace clsan::host_arrays
