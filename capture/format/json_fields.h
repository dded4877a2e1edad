#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "capture/format/capture.h"
#include "support/text.h"

/// Lets one list of a struct's fields serve for writing JSON and for reading it:
///
///   void fields(auto& io, View& view) {
///     io.required("offset", view.offset);
///     io.optional("size", view.size);
///   }
///
/// An optional field is left out when it is zero or empty, and stays so when it is absent. An enum needs a function
/// `names_of`, which lists its values in order.
namespace clsan::capture {

using Json = nlohmann::ordered_json;

template <typename Value>
concept Sequence = requires(Value list) { list.emplace_back(); };

struct FieldWriter {
  template <typename Value>
  static Json convert(const Value& value) {
    if constexpr (std::is_same_v<Value, StoredFile>) {
      return value.path;
    } else if constexpr (std::is_same_v<Value, RawBytes>) {
      const std::vector<unsigned char> bytes{value.bytes.begin(), value.bytes.end()};
      return fmt::format("{:02x}", fmt::join(bytes, ""));
    } else if constexpr (std::is_same_v<Value, Address>) {
      return fmt::format("{:#x}", static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_enum_v<Value>) {
      return names_of(value).at(static_cast<std::size_t>(value));
    } else if constexpr (Sequence<Value>) {
      Json list = Json::array();
      for (const auto& each : value) list.push_back(convert(each));
      return list;
    } else if constexpr (std::is_aggregate_v<Value>) {
      FieldWriter writer;
      fields(writer, const_cast<Value&>(value));
      return std::move(writer.object);
    } else {
      return value;
    }
  }

  void required(const char* key, const auto& value) { object[key] = convert(value); }

  template <typename Value>
  void optional(const char* key, const Value& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) required(key, *value);
    } else if constexpr (Sequence<Value>) {
      if (!value.empty()) required(key, value);
    } else if (value != Value{}) {
      required(key, value);
    }
  }

  Json object = Json::object();
};

/// Throws Error, naming the field.
struct FieldReader {
  template <typename Value>
  static void convert(const Json& json, const std::string& place, Value& value) {
    const auto expect = [&](bool holds, std::string_view what) {
      if (!holds) throw Error(fmt::format("{} is not {}", place, what));
    };
    if constexpr (std::is_same_v<Value, std::string>) {
      expect(json.is_string(), "text");
      value = json.get<std::string>();
    } else if constexpr (std::is_same_v<Value, StoredFile>) {
      convert(json, place, value.path);
    } else if constexpr (std::is_same_v<Value, RawBytes>) {
      const auto digits = read<std::string>(json, place);
      for (std::size_t at = 0; at < digits.size(); at += 2) {
        const auto byte = from_hexadecimal(std::string_view{digits}.substr(at, 2));
        expect(byte && digits.size() % 2 == 0, "pairs of hexadecimal digits");
        value.bytes += static_cast<char>(*byte);
      }
    } else if constexpr (std::is_same_v<Value, Address>) {
      const auto text = read<std::string>(json, place);
      const auto number = text.starts_with("0x") ? from_hexadecimal(std::string_view{text}.substr(2)) : std::nullopt;
      expect(number.has_value(), "an address such as 0x7f00");
      value = Address{*number};
    } else if constexpr (std::is_enum_v<Value>) {
      const auto names = names_of(value);
      const auto found = std::ranges::find(names, read<std::string>(json, place));
      expect(found != names.end(), fmt::format("one of {}", fmt::join(names, ", ")));
      value = static_cast<Value>(found - names.begin());
    } else if constexpr (std::is_same_v<Value, bool>) {
      expect(json.is_boolean(), "true or false");
      value = json.get<bool>();
    } else if constexpr (std::is_integral_v<Value>) {
      expect(json.is_number_unsigned() ? std::in_range<Value>(json.get<std::uint64_t>())
                                       : json.is_number_integer() && std::in_range<Value>(json.get<std::int64_t>()),
             "a whole number in its range");
      value = json.get<Value>();
    } else if constexpr (Sequence<Value>) {
      expect(json.is_array(), "a list");
      for (std::size_t index = 0; index < json.size(); ++index)
        convert(json[index], fmt::format("{}[{}]", place, index), value.emplace_back());
    } else if constexpr (requires { value.has_value(); }) {
      convert(json, place, value.emplace());
    } else {
      expect(json.is_object(), "an object");
      FieldReader reader{json, place.empty() ? place : place + '.'};
      fields(reader, value);
    }
  }

  template <typename Value>
  static Value read(const Json& json, const std::string& place = {}) {
    Value value{};
    convert(json, place, value);
    return value;
  }

  static std::optional<std::uint64_t> from_hexadecimal(std::string_view digits) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, 16);
    return error == std::errc{} && end == digits.end() ? std::optional{number} : std::nullopt;
  }

  void required(const char* key, auto& value) const {
    if (!object.contains(key)) throw Error(prefix + key + " is missing");
    optional(key, value);
  }

  void optional(const char* key, auto& value) const {
    if (object.contains(key)) convert(object[key], prefix + key, value);
  }

  const Json& object;
  std::string prefix;
};

}  // namespace clsan::capture
