#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// A SPIR-V module as lists of instructions. One that clsan does not know is kept word for word.
namespace clsan::compiler::spirv {

using Word = std::uint32_t;
using Id = Word;  ///< 0 stands for none.
using Words = std::vector<Word>;

/// Why a module gets no facts or no twin, as the end of a sentence.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void malformed(const std::string& what);

struct Instruction {
  /// Throws if there is no such operand, as do the next two.
  [[nodiscard]] Word operator[](std::size_t index) const;
  [[nodiscard]] std::span<const Word> from(std::size_t index) const;
  [[nodiscard]] std::string text_at(std::size_t index) const;

  spv::Op op = spv::OpNop;
  Id type = 0;
  Id result = 0;
  Words operands;
  std::uint32_t place = 0;  ///< An index into DebugInfo::places.
};

using Instructions = std::vector<Instruction>;

struct Function {
  [[nodiscard]] Id id() const { return head.result; }
  [[nodiscard]] bool is_defined() const { return !body.empty(); }

  Instruction head;
  Instructions parameters;
  Instructions body;  ///< Its blocks one after another, each from its label to its terminator.
};

struct Module {
  Word version = 0;
  Word generator = 0;
  Id bound = 0;
  Instructions globals;  ///< All that comes before the first function.
  std::vector<Function> functions;
};

Module parse(std::string_view bytes);
std::string write(const Module& module);

/// A string as an operand.
Words literal(std::string_view text);

bool is_terminator(spv::Op op);
bool declares_type(spv::Op op);

}  // namespace clsan::compiler::spirv
