#include "optimized.h"

using clsan::report::Stack;

[[gnu::always_inline]] inline Stack inlined_helper() {
#line 100
  const Stack stack = Stack::capture();
  asm volatile("");
  return stack;
}

Stack capture_in_optimized_code() {
#line 200
  return inlined_helper();
}
