// A library for stacks to begin in. It is built under several names.

#include "report/symbols/stack.h"

using clsan::report::Stack;

extern "C" [[gnu::visibility("default")]] void ENTRY(Stack (*capture)(), Stack* stack) { *stack = capture(); }

#ifdef IS_LAYER
extern "C" [[gnu::visibility("default")]] int clGetLayerInfo() { return 0; }
#endif
