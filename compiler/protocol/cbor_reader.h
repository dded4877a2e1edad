#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace clsan::compiler {

/// Reads the part of CBOR that messages use, straight from the bytes. Going through nlohmann::json's tree takes ten
/// times as long, which is more than a cache lookup may. Anything unexpected throws std::runtime_error.
class CborReader {
 public:
  explicit CborReader(std::string_view bytes) : rest_(bytes) {}

  /// A negative number comes in two's complement.
  std::uint64_t integer() { return peek() >> 5U == kNegative ? ~head(kNegative) : head(kUnsigned); }

  bool boolean() {
    if (skip(kTrue)) return true;
    require(skip(kFalse));
    return false;
  }

  bool skip_null() { return skip(kNull); }
  std::string_view string() { return take(head(kString)); }
  std::size_t array_size() { return count(kArray); }
  std::size_t map_size() { return count(kMap); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  static void require(bool condition) {
    if (!condition) throw std::runtime_error("the message is malformed");
  }

 private:
  enum Major : std::uint8_t { kUnsigned = 0, kNegative = 1, kString = 3, kArray = 4, kMap = 5 };
  enum Simple : std::uint8_t { kFalse = 0xf4, kTrue = 0xf5, kNull = 0xf6 };

  [[nodiscard]] unsigned peek() const {
    require(!rest_.empty());
    return static_cast<unsigned char>(rest_.front());
  }

  bool skip(Simple value) {
    const bool found = peek() == value;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string_view take(std::uint64_t size) {
    require(size <= rest_.size());
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  /// Five bits hold a number below 24, or else say that it follows in 1, 2, 4 or 8 bytes.
  std::uint64_t head(Major major) {
    const unsigned first = peek();
    const unsigned small = first & 31U;
    require(first >> 5U == major && small < 28);
    rest_.remove_prefix(1);
    if (small < 24) return small;
    std::uint64_t number = 0;
    for (const unsigned char byte : take(1U << (small - 24))) number = number << 8U | byte;
    return number;
  }

  std::size_t count(Major major) {
    const std::uint64_t items = head(major);
    require(items <= rest_.size());
    return items;
  }

  std::string_view rest_;
};

}  // namespace clsan::compiler
