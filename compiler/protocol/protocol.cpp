#include "compiler/protocol/protocol.h"

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>
#include <tuple>
#include <type_traits>

#include "compiler/protocol/cbor_reader.h"
#include "compiler/protocol/twin.h"

namespace clsan::compiler {
namespace {

using nlohmann::json;

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// A record travels as an array, which decodes several times faster than a map. Add fields at the end: requests that
// an older clsan stored then still decode.
auto fields(Is<Dialect> auto& r) {
  return std::tie(r.target, r.address_bits, r.version, r.macros, r.absent, r.feature_tests, r.unannounced);
}
auto fields(Is<Unit> auto& r) {
  return std::tie(r.source, r.name, r.options, r.headers, r.directory, r.files, r.dialect, r.missing);
}
auto fields(Is<Link> auto& r) { return std::tie(r.first_unit, r.unit_count, r.options); }
auto fields(Is<Request> auto& r) { return std::tie(r.units, r.links); }
auto fields(Is<Position> auto& r) { return std::tie(r.file, r.line, r.column, r.length, r.text); }
auto fields(Is<Formula> auto& r) { return std::tie(r.op, r.bits, r.is_signed, r.value, r.operands); }
auto fields(Is<Access> auto& r) {
  return std::tie(r.position, r.reads, r.writes, r.size, r.offset, r.guards, r.is_atomic, r.member, r.lanes);
}
auto fields(Is<Member> auto& r) { return std::tie(r.name, r.type, r.offset, r.size); }
auto fields(Is<Layout> auto& r) { return std::tie(r.names, r.size, r.members); }
auto fields(Is<ParameterFacts> auto& r) {
  return std::tie(r.name, r.kind, r.type, r.built_in, r.size, r.is_const, r.layout, r.image_access, r.may_read,
                  r.may_write, r.used_as_floating, r.is_recast, r.accesses);
}
auto fields(Is<KernelFacts> auto& r) {
  return std::tie(r.name, r.position, r.parameters, r.lists_all_accesses, r.has_state, r.uses_sub_groups);
}
auto fields(Is<Flaw> auto& r) {
  return std::tie(r.kind, r.kernel, r.arg_index, r.arg_name, r.position, r.message, r.hint);
}
auto fields(Is<Facts> auto& r) {
  return std::tie(r.kernels, r.flaws, r.errors, r.files, r.missing, r.outside_macros, r.feature_tests);
}
auto fields(Is<TwinRequest> auto& r) {
  return std::tie(r.program, r.largest_group[0], r.largest_group[1], r.largest_group[2], r.only_kernel, r.is_for_gpu,
                  r.is_deep, r.wants_votes, r.has_64_bit_atomics, r.sub_group_sizes);
}
auto fields(Is<Site> auto& r) {
  return std::tie(r.position, r.reads, r.writes, r.is_image, r.size, r.alignment, r.element_type, r.element_size,
                  r.is_atomic, r.is_volatile, r.is_async_copy, r.may_go_unused);
}
auto fields(Is<Declared> auto& r) { return std::tie(r.name, r.description); }
auto fields(Is<SpaceUse> auto& r) { return std::tie(r.finest_access, r.is_synchronised_by_hand, r.compares_and_swaps); }
auto fields(Is<TwinKernelInfo> auto& r) {
  return std::tie(r.name, r.relies_on_group, r.knows_all_origins, r.gains_from_group, r.is_short, r.global, r.local,
                  r.shares, r.lacks_votes, r.local_variables);
}
auto fields(Is<TwinUnit> auto& r) { return std::tie(r.source, r.options); }
auto fields(Is<Twin> auto& r) {
  return std::tie(r.failure, r.units, r.links, r.kernels, r.sites, r.declared, r.is_deep, r.has_sub_group_barriers);
}

template <class T, template <class...> class Template>
constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
json pack(const T& value) {
  if constexpr (requires { fields(value); }) {
    return std::apply(
        [](const auto&... field) {
          json::array_t items;
          (items.push_back(pack(field)), ...);
          return items;
        },
        fields(value));
  } else if constexpr (kIsA<T, std::vector>) {
    json::array_t items;
    for (const auto& item : value) items.push_back(pack(item));
    return items;
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? pack(*value) : json();
  } else if constexpr (kIsA<T, std::map>) {
    json::object_t items;
    for (const auto& [key, item] : value) items.emplace(key, pack(item));
    return items;
  } else {
    return value;
  }
}

// Deeper than any formula, and shallow enough for the stack of a program's thread.
constexpr int kMaxDepth = 2000;

template <class T>
void unpack(CborReader& in, T& value, int depth) {
  if constexpr (requires { fields(value); }) {
    const std::size_t count = in.array_size();
    CborReader::require(count > 0 && count <= std::tuple_size_v<decltype(fields(value))> && depth < kMaxDepth);
    std::size_t index = 0;
    std::apply([&](auto&... field) { ((index++ < count ? unpack(in, field, depth + 1) : void()), ...); },
               fields(value));
  } else if constexpr (kIsA<T, std::vector>) {
    const std::size_t count = in.array_size();
    // A damaged count must not claim much memory.
    value.reserve(std::min<std::size_t>(count, 64));
    while (value.size() < count) unpack(in, value.emplace_back(), depth);
  } else if constexpr (kIsA<T, std::map>) {
    for (std::size_t left = in.map_size(); left > 0; --left) unpack(in, value[std::string(in.string())], depth);
  } else if constexpr (kIsA<T, std::optional>) {
    if (!in.skip_null()) unpack(in, value.emplace(), depth);
  } else if constexpr (std::same_as<T, std::string>) {
    value = in.string();
  } else if constexpr (std::same_as<T, bool>) {
    value = in.boolean();
  } else {
    static_assert(std::is_integral_v<T> || std::is_enum_v<T>, "a new record needs its fields() above");
    value = static_cast<T>(in.integer());
  }
}

}  // namespace

template <class T>
std::string encode(const T& message) {
  std::string bytes;
  json::to_cbor(pack(message), bytes);
  return bytes;
}

template <class T>
T decode(std::string_view bytes) {
  CborReader in(bytes);
  T message;
  unpack(in, message, 0);
  CborReader::require(in.at_end());
  return message;
}

#define CLSAN_MESSAGE(T)                 \
  template std::string encode(const T&); \
  template T decode<T>(std::string_view)

CLSAN_MESSAGE(Dialect);
CLSAN_MESSAGE(Facts);
CLSAN_MESSAGE(Request);
CLSAN_MESSAGE(Twin);
CLSAN_MESSAGE(TwinRequest);

}  // namespace clsan::compiler
