#include "compiler/protocol/lasting_request.h"

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <vector>

namespace clsan::compiler {
namespace {

using nlohmann::json;

// A request nests five deep today.
constexpr std::size_t kDeepestNesting = 16;

template <class T>
concept Record = requires(T& value, json& archive) { value.serialize(archive); };

template <class T>
json pack(const T& value) {
  if constexpr (Record<T>) {
    json::array_t fields;
    auto archive = [&](const auto&... field) { (fields.push_back(pack(field)), ...); };
    const_cast<T&>(value).serialize(archive);
    return fields;
  } else if constexpr (requires { requires Record<typename T::value_type>; }) {
    json::array_t items;
    for (const auto& item : value) items.push_back(pack(item));
    return items;
  } else {
    return value;
  }
}

template <class T>
void unpack(const json& packed, T& value) {
  if constexpr (Record<T>) {
    const auto& fields = packed.get_ref<const json::array_t&>();
    auto next = fields.begin();
    auto archive = [&](auto&... field) { ((next != fields.end() ? unpack(*next++, field) : void()), ...); };
    value.serialize(archive);
    if (fields.empty() || next != fields.end()) throw std::runtime_error("the request has the wrong number of fields");
  } else if constexpr (requires { requires Record<typename T::value_type>; }) {
    for (const json& item : packed.get_ref<const json::array_t&>()) unpack(item, value.emplace_back());
  } else {
    packed.get_to(value);
  }
}

/// The library's parser recurses without limit, for containers and for strings that come in pieces. So this first skims
/// the heads of the items. A head has a type in three bits, and in five a number below 24, or else the size of one.
bool is_shallow(std::string_view bytes) {
  enum Type : std::uint8_t { kBytes = 2, kText, kArray, kMap };
  std::vector<std::uint64_t> items_left{1};
  for (std::size_t at = 0; at < bytes.size() && !items_left.empty();) {
    const auto head = static_cast<unsigned char>(bytes[at++]);
    const unsigned type = head >> 5U;
    const unsigned small = head & 31U;
    if (small >= 28 || items_left.size() > kDeepestNesting) return false;
    const std::string_view digits = bytes.substr(at, small < 24 ? 0 : 1U << (small - 24));
    std::uint64_t number = small < 24 ? small : 0;
    for (const unsigned char digit : digits) number = number << 8U | digit;
    at += digits.size();
    if (type >= kBytes && type <= kMap && number > bytes.size() - at) return false;
    --items_left.back();
    if (type == kBytes || type == kText) at += number;
    if (type == kArray || type == kMap) items_left.push_back(type == kMap ? 2 * number : number);
    while (!items_left.empty() && items_left.back() == 0) items_left.pop_back();
  }
  return items_left.empty();
}

}  // namespace

std::string encode_lasting(const Request& request) {
  std::string bytes;
  json::to_cbor(pack(request), bytes);
  return bytes;
}

Request decode_lasting(std::string_view bytes) {
  if (!is_shallow(bytes)) throw std::runtime_error("the request is malformed");
  Request request;
  unpack(json::from_cbor(bytes), request);
  return request;
}

}  // namespace clsan::compiler
