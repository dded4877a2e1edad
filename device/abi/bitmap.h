// The bitmap that says which bytes of a buffer have been written. A word has 32 bits, and its lowest is for its first
// byte. mark.cl sets the bits for the host's transfers, and a deep twin for its own writes.
#ifdef __cplusplus
#pragma once

#include "device/abi/language.h"

namespace clsan::abi {
#endif

enum { CLSAN_BYTES_IN_WORD = 32 };

#ifdef __cplusplus
/// The word to spare is for mark.cl, which reads two at a time.
constexpr std::size_t bitmap_bytes(std::size_t buffer_bytes) {
  return (buffer_bytes / CLSAN_BYTES_IN_WORD + 2) * sizeof(uint);
}

}  // namespace clsan::abi
#endif
