#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace clsan::testing {

/// Each fuzzer defines this. An exception that leaves it is a failure.
void try_input(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace clsan::testing

// NOLINTNEXTLINE(misc-definitions-in-headers): a fuzzer is one file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  clsan::testing::try_input({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
