// A library that compiles at run time keeps a list of ELF objects for debuggers, in which each section has the address
// at which it was loaded. GDB's manual calls that the JIT compilation interface.

#include "layer/generated_code.h"

#include <elf.h>

#include "report/symbols/debug_info.h"
#include "support/try_read.h"

namespace clsan::layer {
namespace {

using Address = std::uintptr_t;

struct Descriptor {
  std::uint32_t version, action;
  Address changed, first;
};

struct Entry {
  Address next, previous, object;
  std::uint64_t size;
};

/// Zeros where there is no memory, since another thread may release a program meanwhile.
template <typename Value>
Value element(Address array, size_t index = 0) {
  return try_read<Value>(array + index * sizeof(Value)).value_or(Value{});
}

std::string text_at(Address address) {
  std::string text;
  while (const char next = element<char>(address, text.size())) text += next;
  return text;
}

std::string function_in(Address object, Address address) {
  const auto header = element<Elf64_Ehdr>(object);
  const auto section = [&](size_t index) { return element<Elf64_Shdr>(object + header.e_shoff, index); };
  for (size_t number = 0; number < header.e_shnum; ++number) {
    const Elf64_Shdr table = section(number);
    if (table.sh_type != SHT_SYMTAB) continue;
    for (size_t index = 0; index < table.sh_size / sizeof(Elf64_Sym); ++index) {
      const auto symbol = element<Elf64_Sym>(object + table.sh_offset, index);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      if (address - (section(symbol.st_shndx).sh_addr + symbol.st_value) < symbol.st_size)
        return text_at(object + section(table.sh_link).sh_offset + symbol.st_name);
    }
  }
  return {};
}

}  // namespace

std::optional<std::string> generated_function_at(Address address, const report::Module& generator) {
  const auto list = report::DebugInfo{generator}.address_of("__jit_debug_descriptor");
  if (!list) return std::nullopt;
  for (Address next = element<Descriptor>(generator.bias + *list).first; next != 0;) {
    const auto entry = element<Entry>(next);
    if (std::string name = function_in(entry.object, address); !name.empty()) return name;
    next = entry.next;
  }
  return "";
}

}  // namespace clsan::layer
