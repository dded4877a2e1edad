// What a rewritten SPIR-V module shares with spirv.cl, whose functions it imports.
//
// The two are compiled apart, and drivers do not agree on how a struct, a vector or a pointer to global memory is
// passed between them. Each function therefore takes the work-item's state, which is an array of words in private
// memory, and otherwise only 64-bit numbers. Bounds are so many numbers in a row, and are returned at the start of the
// state.
#ifdef __cplusplus
#pragma once

namespace clsan::abi {
#endif

enum {
  CLSAN_WORD_BASE,
  CLSAN_WORD_READABLE,
  CLSAN_WORD_WRITABLE,
  CLSAN_WORD_OBJECT,
  CLSAN_BOUNDS_WORDS,
  // Only a deep twin has these. They are all 0 for memory without cells.
  CLSAN_WORD_MODE = CLSAN_BOUNDS_WORDS,
  CLSAN_WORD_ORIGIN,
  CLSAN_WORD_CELLS,
  CLSAN_WORD_BITMAP,
  CLSAN_DEEP_BOUNDS_WORDS,
};

// The room that a kernel leaves for the state, and for each entry of its table of known memory.
enum { CLSAN_STATE_WORDS = 48, CLSAN_DEEP_STATE_WORDS = 96, CLSAN_KNOWN_WORDS = 6, CLSAN_DEEP_KNOWN_WORDS = 12 };

#ifdef __cplusplus
}  // namespace clsan::abi
#endif
