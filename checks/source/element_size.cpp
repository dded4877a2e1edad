#include "checks/source/element_size.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "programs/struct_layouts.h"
#include "shadow/describe.h"
#include "shadow/sample.h"

namespace clsan::source {
namespace {

using shadow::Number;

constexpr std::string_view kLayoutHint =
    "give the host's struct the same members, sizes and padding as the kernel's: use cl_ types such as cl_float4, "
    "which are aligned as on the device.";

/// How the host seems to have worked out a buffer's size.
struct Product {
  std::uint64_t count;
  std::uint64_t each;
};

struct Need {
  std::uint64_t elements = 0;
  const compiler::Access* farthest = nullptr;
};

Need need_of(const bounds::Binding& binding) {
  Need need;
  for (const compiler::Access& access : binding.facts().accesses) {
    const auto reach = bounds::reach_of(access, binding.inputs());
    if (!reach || reach->highest.offset < 0) continue;
    const std::uint64_t elements = reach->highest.offset / binding.facts().size + 1;
    if (elements > need.elements) need = {elements, &access};
  }
  return need;
}

bool is_plain_array(const bounds::Binding& binding) {
  // The size of a view, or of nothing, tells nothing of how the host counts.
  const auto& range = binding.argument().range;
  if (range && (range->view || range->span.begin != 0 || range->span.end == 0)) return false;
  return binding.memory() && binding.argument().offset == 0 && binding.facts().size > 1 && !binding.facts().is_recast;
}

bool is_triple(const std::optional<Number>& number) { return number && number->lanes == 3; }

/// Whether `size` is `needed` rounded up to some power of two, as allocators do.
bool is_rounded_up(std::uint64_t size, std::uint64_t needed) {
  return size >= needed && size - needed < std::uint64_t{1} << std::countr_zero(size);
}

std::optional<Product> packed_triples(const bounds::Binding& binding, std::uint64_t needed) {
  constexpr std::uint64_t kUsualGroup = 256;
  const std::uint64_t size = binding.size();
  const std::uint64_t each = 3 * binding.parameter().number->lane_size;
  const std::uint64_t group = binding.geometry.has_local ? binding.geometry.local[0] : kUsualGroup;
  const auto rounds_up = [&](std::uint64_t element) {
    return size % element == 0 && size / element <= needed && needed - size / element < group;
  };
  if (!rounds_up(each) || (size / each != needed && rounds_up(binding.facts().size))) return std::nullopt;
  return Product{size / each, each};
}

/// For a buffer that the launch overruns, where a count that is simply too small must not pass for another type.
std::optional<Product> smaller_elements(const bounds::Binding& binding, std::uint64_t needed) {
  const auto& number = binding.parameter().number;
  if (const auto triples = is_triple(number) ? packed_triples(binding, needed) : std::nullopt) return triples;
  const std::uint64_t size = binding.size();
  const std::uint64_t element = binding.facts().size;
  const std::uint64_t each = size / needed;
  if (size % needed != 0 || each <= 1 || each >= element || size == (needed - 1) * element) return std::nullopt;
  const bool is_a_type =
      number ? each % number->lane_size == 0 || 2 * each == element : size % element != 0 || each % sizeof(cl_int) == 0;
  return is_a_type ? std::optional{Product{needed, each}} : std::nullopt;
}

/// For a buffer that holds all the accesses. A few elements divide almost any size, and spare room is no fault.
std::optional<Product> other_elements(const bounds::Binding& binding, std::uint64_t needed) {
  constexpr std::uint64_t kEnoughElements = 8;
  const std::uint64_t size = binding.size();
  const std::uint64_t element = binding.facts().size;
  if (needed < kEnoughElements || size % needed != 0) return std::nullopt;
  const std::uint64_t each = size / needed;
  const bool is_a_type = each > element && each <= 2 * element && each % std::gcd(element, sizeof(cl_int)) == 0;
  if (!is_a_type || is_rounded_up(size, needed * element)) return std::nullopt;
  return Product{needed, each};
}

std::string hint_for(const bounds::Binding& binding, std::uint64_t each) {
  const auto& number = binding.parameter().number;
  if (!number) return std::string{kLayoutHint};
  if (number->lanes >= 3 && each == 3 * number->lane_size) {
    return fmt::format("{} takes {} bytes, so pad each element to four lanes as cl_{} does, or use vload3 and vstore3.",
                       number->name(), number->size(), number->name());
  }
  Number meant = *number;
  if (2 * each == number->size() && number->lanes != 2) {
    meant.lane_size /= 2;
  } else {
    meant.lanes = each / number->lane_size;
  }
  const bool exists = meant.lane_size > 1 && meant.size() == each && meant.lanes <= 4;
  return fmt::format("{}se cl_{} on the host, or change the parameter's type. If the type is right, check the count.",
                     exists ? fmt::format("that is the size of {}. U", meant.name()) : "u", number->name());
}

report::Finding mismatch(const bounds::Binding& binding, std::string message,
                         const std::optional<programs::HostMatch>& host) {
  report::Finding finding = bounds::about_binding(report::Kind::element_size, binding);
  finding.severity = report::Severity::warning;
  finding.message = std::move(message);
  finding.hint = kLayoutHint;
  finding.needs_program = host.has_value();
  if (binding.facts().layout) finding.details = programs::layout_table(*binding.facts().layout, host);
  return finding;
}

report::Finding wrong_product(const bounds::Binding& binding, const Need& need, const Product& product,
                              const std::optional<programs::HostMatch>& host) {
  const compiler::ParameterFacts& facts = binding.facts();
  const std::string use =
      need.elements == 0
          ? fmt::format("Each {} of {} takes {} bytes", facts.type, bounds::label_of(binding), facts.size)
          : fmt::format("Launch {} ({}) needs {} of {}, and each {} takes {} bytes", binding.launch,
                        shadow::sizes_of(binding.geometry), counted(need.elements, "element"),
                        bounds::label_of(binding), facts.type, facts.size);
  report::Finding finding =
      mismatch(binding,
               fmt::format("{}. The {} has {} bytes, which is {} x {} bytes.", use, shadow::noun_for(*binding.memory()),
                           binding.size(), product.count, product.each),
               host);
  if (need.farthest) shadow::place_at(finding, need.farthest->position, *binding.kernel.signature);
  finding.hint = hint_for(binding, product.each);
  return finding;
}

report::Stack origin_of(const bounds::Binding& binding) {
  return binding.memory() ? binding.memory()->created_at : binding.kernel.created_at;
}

bool has_mirror(const bounds::Binding& binding) {
  return binding.facts().layout && programs::host_has_mirror(*binding.facts().layout, origin_of(binding));
}

/// Whether the kernel reads, and the host's data is known to lie somewhere in these bytes of the buffer.
bool reads_upload(const bounds::Binding& binding, std::uint64_t begin, std::uint64_t end) {
  shadow::Memory& memory = *binding.memory();
  return binding.facts().may_read &&
         !shadow::Sample::of(memory).between(memory.origin + begin, memory.origin + end).values.empty();
}

/// For a launch whose indices are unknown, which leaves the size of the host's array as the only evidence.
std::optional<report::Finding> uploaded_triples(const bounds::Binding& binding) {
  if (!is_triple(binding.parameter().number)) return std::nullopt;
  const std::uint64_t size = binding.size();
  const std::uint64_t each = 3 * binding.parameter().number->lane_size;
  if (size % each != 0 || size == each || size % binding.facts().size == 0) return std::nullopt;
  // The sample of a whole upload has a window at the start of each quarter.
  if (!reads_upload(binding, 0, sizeof(shadow::Sample::Word)) || !reads_upload(binding, size - size / 4, size))
    return std::nullopt;
  return wrong_product(binding, {}, {size / each, each}, std::nullopt);
}

std::optional<programs::HostMatch> counterpart_for(const bounds::Binding& binding) {
  const auto& layout = binding.facts().layout;
  if (!layout) return std::nullopt;
  return programs::host_match(*layout, origin_of(binding));
}

/// For a host struct that has the device's members and another size.
std::optional<report::Finding> sized_for_host(const bounds::Binding& binding, const programs::HostMatch& host) {
  const std::uint64_t size = binding.size();
  const Product product{size / host.layout.size, host.layout.size};
  // One struct is read correctly whatever follows its members.
  if (size % product.each != 0 || (product.count == 1 && host.has_same_offsets)) return std::nullopt;
  const Need need = need_of(binding);
  const bool only_host_fits =
      size % binding.facts().size != 0 && !std::has_single_bit(size) && (need.elements > 1 || !host.has_same_offsets);
  if (need.elements != product.count && !only_host_fits) return std::nullopt;
  const bool overruns = need.elements > size / binding.facts().size;
  if ((!overruns && size % binding.facts().size == 0) || has_mirror(binding)) return std::nullopt;
  return wrong_product(binding, need, product, host);
}

}  // namespace

std::optional<report::Finding> element_size(const bounds::Binding& binding, const compiler::Access* overrun) {
  if (!is_plain_array(binding)) return std::nullopt;
  const compiler::ParameterFacts& facts = binding.facts();
  const bool has_padding = facts.layout || is_triple(binding.parameter().number);
  if (!overrun && (!has_padding || binding.size() % facts.size == 0)) return std::nullopt;
  const Need need = need_of(binding);
  if (need.elements == 0) return uploaded_triples(binding);
  const auto product = overrun ? smaller_elements(binding, need.elements) : other_elements(binding, need.elements);
  if (!product) return std::nullopt;
  const auto host = counterpart_for(binding);
  if (host && host->has_same_members && host->has_same_offsets && host->layout.size == facts.size) return std::nullopt;
  if (!overrun) {
    // Only the device gives a scratch buffer its layout, so any size that is large enough will do.
    const bool fits_host = host && host->has_same_members && host->layout.size == product->each;
    if ((!fits_host && !reads_upload(binding, 0, binding.size())) || has_mirror(binding)) return std::nullopt;
  }
  return wrong_product(binding, need, *product, host);
}

std::optional<report::Finding> struct_layout(const bounds::Binding& binding) {
  const compiler::ParameterFacts& facts = binding.facts();
  if (!facts.layout) return std::nullopt;
  const bool by_value =
      binding.argument().kind == shadow::Argument::Kind::value && binding.argument().size == facts.size;
  if (!by_value && !(is_plain_array(binding) && (facts.may_read || facts.may_write))) return std::nullopt;
  const auto host = counterpart_for(binding);
  if (!host || !host->has_same_members || host->layout.size == 0) return std::nullopt;
  if (host->layout.size != facts.size) return by_value ? std::nullopt : sized_for_host(binding, *host);
  if (host->has_same_offsets || has_mirror(binding)) return std::nullopt;
  return mismatch(binding,
                  fmt::format("The {} of {} takes {} bytes on both sides, but its members lie at other offsets on the "
                              "host.",
                              facts.type, bounds::label_of(binding), facts.size),
                  host);
}

}  // namespace clsan::source
