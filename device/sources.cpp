#include "device/sources.h"

#include <initializer_list>
#include <stdexcept>

namespace clsan::device {
namespace {

struct File {
  std::string_view path;
  std::string_view text;
};

constexpr File kFiles[] = {
#include "files.inc"
};

}  // namespace

const char* scan_source() {
  return
#include "scan.inc"
      ;
}

const char* mark_source() {
  return
#include "mark.inc"
      ;
}

std::string twin_runtime(bool has_64_bit_atomics) {
  std::string text;
  for (const char* file :
       {"abi/language.h", "abi/faults.h", "abi/log.h", "abi/arguments.h", "abi/allocations.h", "compilers.cl",
        has_64_bit_atomics ? "atomics_64.cl" : "atomics_32.cl", "context.cl", "log.cl", "values.cl"}) {
    text += source_of(file);
  }
  return text;
}

std::string_view source_of(std::string_view file) {
  for (const File& each : kFiles) {
    if (each.path == file) return each.text;
  }
  throw std::out_of_range("there is no device/" + std::string(file));
}

}  // namespace clsan::device
