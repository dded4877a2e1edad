#include "compiler/spirv/module.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>
#include <utility>

namespace clsan::compiler::spirv {
namespace {

constexpr std::size_t kHeaderWords = 5;
constexpr Word kNewestVersion = 0x10600;
constexpr Id kLargestBound = Id{1} << 26;
constexpr Word kFirstVendorOpcode = 4096;
constexpr const char* kTooFewOperands = "an instruction has too few operands";

class Parser {
 public:
  explicit Parser(std::string_view bytes) : words_(bytes.size() / sizeof(Word)) {
    if (!words_.empty()) std::memcpy(words_.data(), bytes.data(), words_.size() * sizeof(Word));
    if (words_.size() < kHeaderWords || words_[0] != spv::MagicNumber)
      throw Unreadable("its IL is not little-endian SPIR-V");
    if (bytes.size() % sizeof(Word) != 0) malformed("it ends inside a word");
    if (words_[1] > kNewestVersion) throw Unreadable("its SPIR-V is newer than version 1.6");
    if (words_[3] > kLargestBound) throw Unreadable("its SPIR-V has more than 67 million ids");
    module_ = {.version = words_[1], .generator = words_[2], .bound = words_[3]};
  }

  Module parse() && {
    for (std::span<const Word> rest = std::span{words_}.subspan(kHeaderWords); !rest.empty();) {
      const std::size_t count = rest[0] >> spv::WordCountShift;
      if (count == 0 || count > rest.size()) malformed("an instruction has a wrong length");
      place(decode(static_cast<spv::Op>(rest[0] & spv::OpCodeMask), rest.subspan(1, count - 1)));
      rest = rest.subspan(count);
    }
    if (function_) malformed("a function has no end");
    return std::move(module_);
  }

 private:
  Instruction decode(spv::Op op, std::span<const Word> words) {
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(op, &has_result, &has_type);
    // An extension may be newer than the headers. Only an instruction with a value begins with a type and a new id.
    if (!has_result && function_ && op >= kFirstVendorOpcode && op != spv::OpLoopControlINTEL && words.size() >= 2)
      has_result = has_type = types_.contains(words[0]) && !defined_.contains(words[1]);
    const auto take_id = [&] {
      if (words.empty() || words[0] == 0 || words[0] >= module_.bound) malformed("an id is out of range");
      return std::exchange(words, words.subspan(1))[0];
    };
    Instruction instruction{.op = op};
    if (has_type) instruction.type = take_id();
    if (has_result) instruction.result = take_id();
    if (has_result && !defined_.insert(instruction.result).second) malformed("an id is defined twice");
    if (declares_type(op)) types_.insert(instruction.result);
    instruction.operands.assign(words.begin(), words.end());
    return instruction;
  }

  void place(Instruction instruction) {
    const spv::Op op = instruction.op;
    if (op == spv::OpFunction && !function_) {
      function_ = &module_.functions.emplace_back(std::move(instruction));
    } else if (!function_ && module_.functions.empty()) {
      module_.globals.push_back(std::move(instruction));
    } else if (is_in_block_ && op != spv::OpLabel && op != spv::OpFunctionEnd && op != spv::OpFunction) {
      is_in_block_ = !is_terminator(op);
      function_->body.push_back(std::move(instruction));
    } else if (op == spv::OpLine || op == spv::OpNoLine || op == spv::OpExtInst) {
      // Between blocks these can only be debug information, which is about no instruction that runs.
    } else if (!function_ || is_in_block_) {
      malformed("an instruction is out of place");
    } else {
      place_between_blocks(std::move(instruction));
    }
  }

  void place_between_blocks(Instruction instruction) {
    if (instruction.op == spv::OpFunctionEnd) {
      function_ = nullptr;
    } else if (instruction.op == spv::OpLabel) {
      is_in_block_ = true;
      function_->body.push_back(std::move(instruction));
    } else if (instruction.op == spv::OpFunctionParameter && !function_->is_defined()) {
      function_->parameters.push_back(std::move(instruction));
    } else {
      malformed("an instruction is in no block");
    }
  }

  Words words_;
  Module module_;
  Function* function_ = nullptr;
  bool is_in_block_ = false;
  std::unordered_set<Id> defined_;
  std::unordered_set<Id> types_;
};

void encode(const Instruction& instruction, Words& words) {
  const std::size_t count = 1 + (instruction.type != 0) + (instruction.result != 0) + instruction.operands.size();
  if (count > UINT16_MAX) throw Unreadable("an instruction of its twin would be too long");
  words.push_back(static_cast<Word>(count) << spv::WordCountShift | instruction.op);
  if (instruction.type != 0) words.push_back(instruction.type);
  if (instruction.result != 0) words.push_back(instruction.result);
  words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
}

}  // namespace

void malformed(const std::string& what) { throw Unreadable("its SPIR-V is malformed, as " + what); }

Word Instruction::operator[](std::size_t index) const {
  if (index >= operands.size()) malformed(kTooFewOperands);
  return operands[index];
}

std::span<const Word> Instruction::from(std::size_t index) const {
  if (index > operands.size()) malformed(kTooFewOperands);
  return std::span{operands}.subspan(index);
}

std::string Instruction::text_at(std::size_t index) const {
  const std::span<const Word> words = from(index);
  const std::string_view bytes{reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  const std::size_t end = bytes.find('\0');
  if (end == std::string_view::npos) malformed("a string has no end");
  return std::string(bytes.substr(0, end));
}

Module parse(std::string_view bytes) { return Parser(bytes).parse(); }

std::string write(const Module& module) {
  Words words{spv::MagicNumber, module.version, module.generator, module.bound, 0};
  for (const Instruction& instruction : module.globals) encode(instruction, words);
  for (const Function& function : module.functions) {
    encode(function.head, words);
    for (const Instruction& parameter : function.parameters) encode(parameter, words);
    for (const Instruction& instruction : function.body) encode(instruction, words);
    encode({.op = spv::OpFunctionEnd}, words);
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
}

Words literal(std::string_view text) {
  Words words(text.size() / sizeof(Word) + 1);
  std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
  return words;
}

bool is_terminator(spv::Op op) { return op >= spv::OpBranch && op <= spv::OpUnreachable; }

bool declares_type(spv::Op op) { return op >= spv::OpTypeVoid && op <= spv::OpTypeForwardPointer; }

}  // namespace clsan::compiler::spirv
