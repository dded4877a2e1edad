#include "compiler/tool/frontend/build_options.h"

#include "fuzzer.h"

void clsan::testing::try_input(std::string_view input) {
  compiler::parse_build_options(input);
  // Words become C strings for Clang.
  for (const std::string& word : compiler::split_build_options(input)) {
    require(!word.empty() && word.find('\0') == std::string::npos);
  }
}
