#include "compiler/protocol/protocol.h"

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <stdexcept>

#include "compiler/protocol/builder.h"
#include "compiler/protocol/twin.h"

namespace clsan::compiler {
namespace {

// Deeper than any formula, and shallow enough for the stack of a program's thread.
constexpr int kMaxDepth = 1000;

void require(bool condition) {
  if (!condition) throw std::runtime_error("the message is malformed");
}

/// As cereal's binary archive, but into a string.
class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
 public:
  Writer() : OutputArchive(this) {}

  void write(const void* data, std::size_t size) { bytes.append(static_cast<const char*>(data), size); }

  std::string bytes;
};

/// As cereal's binary archive, which would believe any size and follow any depth.
class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
 public:
  explicit Reader(std::string_view bytes) : InputArchive(this), rest_(bytes), elements_left_(bytes.size()) {}

  void read(void* data, std::size_t size) {
    require(size <= rest_.size());
    if (size > 0) std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  /// Each element of each container takes at least a byte of its own, which bounds the memory that all can claim.
  void claim(std::uint64_t elements) {
    require(elements <= elements_left_);
    elements_left_ -= elements;
  }

  void descend() { require(++depth_ <= kMaxDepth); }
  void ascend() { --depth_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  std::size_t elements_left_;
  int depth_ = 0;
};

// cereal finds these by argument-dependent lookup.
template <class T>
concept Number = std::is_arithmetic_v<T>;

void save(Writer& out, const Number auto& number) { out.write(&number, sizeof number); }

template <Number T>
void load(Reader& in, T& number) {
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> raw{};
  in.read(&raw, sizeof raw);
  require(!std::is_same_v<T, bool> || raw <= 1);
  number = static_cast<T>(raw);
}

template <class T>
void save(Writer& out, const cereal::BinaryData<T>& run) {
  out.write(run.data, run.size);
}

template <class T>
void load(Reader& in, cereal::BinaryData<T>& run) {
  in.read(run.data, run.size);
}

template <class T>
void save(Writer& out, const cereal::SizeTag<T>& tag) {
  out(tag.size);
}

template <class T>
void load(Reader& in, cereal::SizeTag<T>& tag) {
  in(tag.size);
  in.claim(tag.size);
}

template <class T>
void save(Writer& out, const cereal::NameValuePair<T>& field) {
  out(field.value);
}

template <class T>
void load(Reader& in, cereal::NameValuePair<T>& field) {
  in(field.value);
}

// A formula is the only struct that contains itself.
void prologue(Reader& in, const Formula& /*formula*/) { in.descend(); }
void epilogue(Reader& in, const Formula& /*formula*/) { in.ascend(); }

}  // namespace
}  // namespace clsan::compiler

CEREAL_SETUP_ARCHIVE_TRAITS(clsan::compiler::Reader, clsan::compiler::Writer)

namespace clsan::compiler {

template <class T>
std::string encode(const T& message) {
  Writer out;
  out(message);
  return std::move(out.bytes);
}

template <class T>
T decode(std::string_view bytes) {
  Reader in(bytes);
  T message;
  in(message);
  require(in.at_end());
  return message;
}

#define CLSAN_MESSAGE(T)                 \
  template std::string encode(const T&); \
  template T decode<T>(std::string_view)

CLSAN_MESSAGE(BuildRequest);
CLSAN_MESSAGE(BuiltProgram);
CLSAN_MESSAGE(Dialect);
CLSAN_MESSAGE(Facts);
CLSAN_MESSAGE(Request);
CLSAN_MESSAGE(Twin);
CLSAN_MESSAGE(TwinRequest);

}  // namespace clsan::compiler
